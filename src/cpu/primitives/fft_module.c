#include "cpu/primitives/fft_module.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "aclnn/opdev/op_errno.h"
#include "base/error.h"

static const char file[] = "libfoothill_fft.so";
static const fh_fft_module *loaded;
static char failure[256];

/* The module lies beside this library, or else where the loader looks. */
static void load(void)
{
    static char path[PATH_MAX + sizeof file];
    Dl_info info;
    void *library = dladdr(file, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library && dlinfo(library, RTLD_DI_ORIGIN, path) == 0)
        snprintf(path + strlen(path), sizeof file + 1, "/%s", file);
    void *module = dlopen(*path ? path : file, RTLD_NOW | RTLD_LOCAL);
    loaded = module ? dlsym(module, "fh_fft_functions") : NULL;
    if (!loaded)
        snprintf(failure, sizeof failure, "%s", dlerror());
}

aclError fh_fft_module_load(const fh_fft_module **module)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *module = loaded;
    return loaded ? ACL_SUCCESS
                  : fh_fail(ACLNN_ERR_INNER,
                            "this Fourier transform needs %s, which is built if g++ and libkissfft-dev are "
                            "installed: %s",
                            file, failure);
}
