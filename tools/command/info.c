/* What `foothill info` and `foothill --version` print. On a GPU the first also runs a few kernels, and
   compares their bits with the CPU's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl.h"
#include "foothill.h"

/* Each takes f32 tensors of evenly spaced values. */
static const struct trial {
    const char *name;
    float low, high;
    bool compares; /* two inputs, for one bool */
} trials[] = {{"aclnnCos", -1e6F, 1e6F, false},
              {"aclnnTan", -10, 10, false},
              {"aclnnAtanh", -1, 1, false},
              {"aclnnAcosh", 1, 100, false},
              {"aclnnEqual", -1, 1, true}};

/* Enough elements for the kernels that large tensors get, and a tail. */
enum { COUNT = 70001, TRIALS = sizeof trials / sizeof *trials };

static void require(bool succeeded)
{
    if (succeeded)
        return;
    const char *message = aclGetRecentErrMsg();
    fprintf(stderr, "foothill: %s\n", message ? message : "a call failed");
    exit(EXIT_FAILURE);
}

static bool on_gpu(void)
{
    const char *backend = getenv("FOOTHILL_DEVICE");
    return backend && strncasecmp(backend + strcspn(backend, "cC"), "cuda", 4) == 0;
}

typedef unsigned char result[COUNT * sizeof(float)];

static const foothillOperator *find_operator(const char *name)
{
    const foothillOperator *op = NULL;
    for (size_t i = 0; (op = foothillGetOperator(i)) && strcmp(op->name, name) != 0; i++)
        continue;
    require(op);
    return op;
}

static void *device_memory(size_t size)
{
    void *address = NULL;
    require(!size || aclrtMalloc(&address, size, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS);
    return address;
}

static aclTensor *vector(aclDataType dtype, int64_t count, void *address)
{
    return aclCreateTensor(&count, 1, dtype, NULL, 0, ACL_FORMAT_ND, &count, 1, address);
}

static void run_trial(const struct trial *trial, result found)
{
    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = trial->low + (trial->high - trial->low) * ((float)i / (COUNT - 1));
    void *in = device_memory(sizeof values), *other = device_memory(sizeof values),
         *out = device_memory(sizeof(result));
    require(!aclrtMemcpy(in, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE) &&
            !aclrtMemcpy(other, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE) &&
            !aclrtMemset(out, sizeof(result), UINT8_MAX, sizeof(result)));
    aclTensor *x = vector(ACL_FLOAT, COUNT, in), *y = vector(ACL_FLOAT, COUNT, trial->compares ? other : out),
              *answer = vector(ACL_BOOL, 1, out);
    const foothillArgument arguments[] = {{.pointer = x}, {.pointer = y}, {.pointer = answer}};
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    require(foothillPlan(find_operator(trial->name), arguments, NULL, &size, &executor) == ACL_SUCCESS);
    void *workspace = device_memory(size);
    require(!foothillLaunch(workspace, size, executor, NULL) && !aclrtSynchronizeStream(NULL) &&
            !aclrtMemcpy(found, sizeof(result), out, sizeof(result), ACL_MEMCPY_DEVICE_TO_HOST));
    require(!aclDestroyTensor(x) && !aclDestroyTensor(y) && !aclDestroyTensor(answer) && !aclrtFree(in) &&
            !aclrtFree(other) && !aclrtFree(out) && !(workspace && aclrtFree(workspace)));
}

/* A process has one kind of device, so a child makes them, before the library has read its settings. */
static result *results_of_the_cpu(void)
{
    result *results =
        mmap(NULL, TRIALS * sizeof(result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = results == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        setenv("FOOTHILL_DEVICE", "cpu", true);
        unsetenv("ASCEND_RT_VISIBLE_DEVICES");
        unsetenv("FOOTHILL_TRACE");
        require(!aclInit(NULL) && !aclrtSetDevice(0));
        for (int t = 0; t < TRIALS; t++)
            run_trial(&trials[t], results[t]);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status) {
        fputs("foothill: the self-test cannot run on the CPU\n", stderr);
        exit(EXIT_FAILURE);
    }
    return results;
}

static bool agrees(int device, result *expected)
{
    static result found;
    bool all = true;
    for (int t = 0; t < TRIALS; t++) {
        run_trial(&trials[t], found);
        int wrong = 0;
        for (size_t at = 0; at < sizeof found; at += sizeof(float))
            wrong += memcmp(found + at, expected[t] + at, sizeof(float)) != 0;
        if (wrong)
            printf("self-test %d:     %s DIFFERS from the CPU in %d of %d results\n", device, trials[t].name,
                   wrong, trials[t].compares ? 1 : COUNT);
        all &= !wrong;
    }
    if (all)
        printf("self-test %d:     %d operators agree with the CPU, bit for bit\n", device, TRIALS);
    return all;
}

/* Returns whether it passed the self-test, for which `expected` may be NULL. */
static bool print_device(int device, result *expected)
{
    size_t available = 0;
    size_t total = 0;
    require(aclrtSetDevice(device) == ACL_SUCCESS);
    require(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total) == ACL_SUCCESS);
    const char *chip = aclrtGetSocName();
    require(chip);
    printf("device %d:        %s as %s, %zu of %zu MiB free\n", device, on_gpu() ? "cuda" : "cpu", chip,
           available >> 20, total >> 20);
    fflush(stdout);
    bool passed = !expected || agrees(device, expected);
    require(aclrtResetDevice(device) == ACL_SUCCESS);
    return passed;
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "--version") == 0)
        return puts("foothill " VERSION) == EOF;
    result *expected = on_gpu() ? results_of_the_cpu() : NULL;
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
    bool passed = true;
    for (uint32_t device = 0; device < devices; device++)
        passed &= print_device((int)device, expected);
    return aclFinalize() == ACL_SUCCESS && passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
