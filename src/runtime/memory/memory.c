/* The public calls that allocate, free and describe memory. */
#include "runtime/memory/memory.h"

#include "base/macros.h"
#include "base/thread.h"
#include "runtime/device/arguments.h"
#include "runtime/device/checker.h"
#include "runtime/device/context.h"

#include <unistd.h>

/* CANN rounds sizes up to 32 bytes and on most chips adds 32 more, so programs that overrun a little run. */
static aclError allocate(const char *call, fh_memory_kind kind, size_t size, bool spare, void **address)
{
    if (!size)
        return fh_fail(ACL_ERROR_INVALID_PARAM, "%s: size is 0; it must be at least 1", call);
    fh_context *context = NULL;
    FH_TRY(fh_current_context(call, &context));
    size_t padded = FH_ROUND_UP(size, 32) + (spare ? fh_config.chip->spare_bytes : 0);
    return fh_memory_allocate(call, kind, context->device, size, fh_config.checking ? size : padded, address);
}

/* The policy chooses among kinds of page that only an NPU has. */
aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    (void)policy;
    FH_NOT_NULL(devPtr);
    return allocate(__func__, FH_MEMORY_DEVICE, size, true, devPtr);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    (void)policy;
    FH_NOT_NULL(devPtr);
    return allocate(__func__, FH_MEMORY_DEVICE, size, false, devPtr);
}

aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    (void)policy;
    FH_NOT_NULL(devPtr);
    return allocate(__func__, FH_MEMORY_DEVICE, size, true, devPtr);
}

aclError aclrtMallocHost(void **hostPtr, size_t size)
{
    FH_NOT_NULL(hostPtr);
    return allocate(__func__, FH_MEMORY_PINNED, size, false, hostPtr);
}

static aclError release(const char *call, fh_memory_kind kind, void *address)
{
    fh_context *context = NULL;
    FH_TRY(fh_current_context(call, &context));
    return fh_memory_free(call, kind, address);
}

aclError aclrtFree(void *devPtr)
{
    FH_NOT_NULL(devPtr);
    return release(__func__, FH_MEMORY_DEVICE, devPtr);
}

aclError aclrtFreeWithDevSync(void *devPtr)
{
    FH_NOT_NULL(devPtr);
    FH_TRY(aclrtSynchronizeDevice());
    return release(__func__, FH_MEMORY_DEVICE, devPtr);
}

aclError aclrtFreeHost(void *hostPtr)
{
    FH_NOT_NULL(hostPtr);
    return release(__func__, FH_MEMORY_PINNED, hostPtr);
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total)
{
    FH_NOT_NULL(free);
    FH_NOT_NULL(total);
    if ((unsigned)attr > ACL_MEM_P2P_HUGE1G)
        return fh_fail(ACL_ERROR_INVALID_PARAM, "%s: attr is %d; it must be from 0 to %d", __func__, attr,
                       ACL_MEM_P2P_HUGE1G);
    fh_context *context = NULL;
    FH_TRY(fh_current_context(__func__, &context));
    FH_TRY(fh_config.backend->memory_info(context->device, free, total));
    *free += fh_memory_cached(context->device);
    return ACL_SUCCESS;
}

static uint32_t device_id_of(int device)
{
    int id = 0;
    while (fh_config.devices[id] != device)
        id++;
    return id;
}

static aclrtPtrAttributes attributes_of(const void *address)
{
    aclrtPtrAttributes found = {.location.type = ACL_MEM_LOCATION_TYPE_UNREGISTERED};
    FH_LOCKED(FH_LOCK_MEMORY);
    const fh_block *block = fh_block_at(address);
    if (!block || block->freed)
        return found;
    found.pageSize = block->memory.capacity >= FH_GRANULE ? FH_GRANULE : (size_t)getpagesize();
    if (block->memory.kind == FH_MEMORY_PINNED)
        found.location.type = ACL_MEM_LOCATION_TYPE_HOST;
    else
        found.location = (aclrtMemLocation){device_id_of(block->memory.device), ACL_MEM_LOCATION_TYPE_DEVICE};
    return found;
}

aclError aclrtPointerGetAttributes(const void *ptr, aclrtPtrAttributes *attributes)
{
    FH_NOT_NULL(ptr);
    FH_NOT_NULL(attributes);
    *attributes = attributes_of(ptr);
    return ACL_SUCCESS;
}
