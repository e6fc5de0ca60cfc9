/* What `foothill info` and `foothill --version` print. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "acl/acl.h"
#include "foothill.h"

static void require(bool succeeded)
{
    if (succeeded)
        return;
    const char *message = aclGetRecentErrMsg();
    fprintf(stderr, "foothill: %s\n", message ? message : "a call failed");
    exit(EXIT_FAILURE);
}

static void print_device(int device)
{
    size_t available = 0;
    size_t total = 0;
    require(aclrtSetDevice(device) == ACL_SUCCESS);
    require(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total) == ACL_SUCCESS);
    const char *chip = aclrtGetSocName();
    require(chip);
    const char *backend = getenv("FOOTHILL_DEVICE");
    bool on_gpu = backend && strncasecmp(backend + strcspn(backend, "cC"), "cuda", 4) == 0;
    printf("device %d:        %s as %s, %zu of %zu MiB free\n", device, on_gpu ? "cuda" : "cpu", chip,
           available >> 20, total >> 20);
    require(aclrtResetDevice(device) == ACL_SUCCESS);
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "--version") == 0)
        return puts("foothill " VERSION) == EOF;
    require(aclInit(NULL) == ACL_SUCCESS);
    const char *instruction_set = foothillGetInstructionSet();
    require(instruction_set);
    int threads = foothillGetThreadCount();
    require(threads);
    uint32_t devices = 0;
    require(aclrtGetDeviceCount(&devices) == ACL_SUCCESS);
    size_t operators = 0;
    while (foothillGetOperator(operators))
        operators++;
    const char *root = getenv("ASCEND_HOME_PATH");

    printf("version:         " VERSION "\n");
    printf("toolkit:         %s\n", root ? root : "");
    printf("operators:       %zu\n", operators);
    printf("instruction set: %s\n", instruction_set);
    printf("threads:         %d\n", threads);
    for (uint32_t device = 0; device < devices; device++)
        print_device((int)device);
    return aclFinalize() == ACL_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
