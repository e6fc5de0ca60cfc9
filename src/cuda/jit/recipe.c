/* The modules that have been loaded, by recipe. Entries are only ever added, so a lookup takes no lock. */
#include "cuda/jit/recipe.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/jit/cache.h"
#include "cuda/jit/compiler.h"
#include "runtime/device/arguments.h"

enum { BUCKETS = 4096 };

typedef struct loaded {
    const struct loaded *next;
    const fh_cuda_device *device;
    CUfunction entries[FH_CUDA_ENTRIES];
    fh_cuda_recipe recipe;
} loaded;

typedef _Atomic(const loaded *) bucket;

static size_t used_size(const fh_cuda_recipe *recipe)
{
    return offsetof(fh_cuda_recipe, program) + fh_program_size(&recipe->program);
}

static const loaded *find(const loaded *first, const fh_cuda_device *device, const fh_cuda_recipe *recipe)
{
    while (first && (first->device != device || memcmp(&first->recipe, recipe, used_size(recipe)) != 0))
        first = first->next;
    return first;
}

static aclError find_entries(CUmodule module, loaded *program)
{
    const fh_cuda_recipe *recipe = &program->recipe;
    for (int i = 0; i < FH_CUDA_ENTRIES && recipe->family->entries[i]; i++) {
        FH_TRY(FH_CU(cuModuleGetFunction, &program->entries[i], module, recipe->family->entries[i]));
        if (recipe->shared_bytes)
            FH_TRY(FH_CU(cuFuncSetAttribute, program->entries[i],
                         FH_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, recipe->shared_bytes));
    }
    return ACL_SUCCESS;
}

static aclError load(loaded *program)
{
    char *text = fh_cuda_source(&program->recipe);
    if (!text)
        return fh_out_of_host_memory("compiling");
    CUmodule module = NULL;
    aclError status = fh_cuda_build_module(program->device, program->recipe.family->name, text, &module);
    free(text);
    if (!status && (status = find_entries(module, program)))
        fh_driver.cuModuleUnload(module);
    return status;
}

static aclError add(bucket *into, const fh_cuda_device *device, const fh_cuda_recipe *recipe)
{
    if (find(*into, device, recipe))
        return ACL_SUCCESS;
    loaded *program = malloc(sizeof *program);
    if (!program)
        return fh_out_of_host_memory("compiling");
    *program = (loaded){.next = *into, .device = device};
    memcpy(&program->recipe, recipe, sizeof *recipe);
    aclError status = load(program);
    if (status)
        free(program);
    else
        *into = program;
    return status;
}

aclError fh_cuda_functions(const fh_cuda_device *device, const fh_cuda_recipe *recipe,
                           const CUfunction **entries)
{
    static bucket buckets[BUCKETS];
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    bucket *own = &buckets[fh_cuda_hash(device->number, recipe, used_size(recipe)) % BUCKETS];
    const loaded *program = find(*own, device, recipe);
    if (!program) {
        pthread_mutex_lock(&adding);
        aclError status = add(own, device, recipe);
        pthread_mutex_unlock(&adding);
        FH_TRY(status);
        program = find(*own, device, recipe);
    }
    *entries = program->entries;
    return ACL_SUCCESS;
}
