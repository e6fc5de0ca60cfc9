#include "cuda/libraries/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

const char *fh_cuda_toolkit(void)
{
    const char *home = secure_getenv("CUDA_HOME");
    return home && *home ? home : "/usr/local/cuda";
}

static void *search(const char *file, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib64/%s", fh_cuda_toolkit(), file);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
    return handle ? handle : dlopen(file, RTLD_NOW | RTLD_LOCAL | flags);
}

void *fh_cuda_open_library(const char *file)
{
    return search(file, 0);
}

static void *open_loaded_first(const char *file)
{
    void *handle = search(file, RTLD_NOLOAD);
    return handle ? handle : fh_cuda_open_library(file);
}

static bool find_functions(const fh_cuda_library *library, void *handle)
{
    void **function = library->functions;
    for (const char *symbol = library->symbols; handle && *symbol; symbol += strlen(symbol) + 1)
        if (!(*function++ = dlsym(handle, symbol)))
            return false;
    return handle;
}

static aclError load(fh_cuda_library *library, void *(*open)(const char *file), aclError failure)
{
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    if (library->loaded)
        return ACL_SUCCESS;
    pthread_mutex_lock(&loading);
    bool loaded = library->loaded || find_functions(library, open(library->file));
    library->loaded = loaded;
    pthread_mutex_unlock(&loading);
    return loaded ? ACL_SUCCESS
                  : fh_fail(failure, "FOOTHILL_DEVICE=cuda needs NVIDIA's %s for CUDA 13: %s", library->file,
                            dlerror());
}

aclError fh_cuda_load(fh_cuda_library *library, aclError failure)
{
    return load(library, open_loaded_first, failure);
}

aclError fh_cuda_load_from_toolkit(fh_cuda_library *library, aclError failure)
{
    return load(library, fh_cuda_open_library, failure);
}
