/* Device, pinned and virtual memory. All share one address space with the host. */
#include "base/log.h"
#include "cuda/device/backend.h"
#include "cuda/device/device.h"

bool fh_cuda_reaches(const void *address)
{
    /* The question needs no current context. */
    unsigned kind = 0;
    return fh_driver.cuPointerGetAttribute(&kind, FH_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                           (CUdeviceptr)address) == 0;
}

aclError fh_cuda_allocate(fh_memory *memory)
{
    fh_cuda_device *device = &fh_cuda_devices[memory->device];
    FH_ON_DEVICE(device);
    CUdeviceptr address = 0;
    void *pinned = NULL;
    unsigned long long handle = 0;
    const struct CUmemAllocationProp_st properties = {.type = FH_CU_MEM_ALLOCATION_TYPE_PINNED,
                                                      .location_type = FH_CU_MEM_LOCATION_TYPE_DEVICE,
                                                      .device = device->number};
    switch (memory->kind) {
    case FH_MEMORY_DEVICE:
    case FH_MEMORY_STAGING:
        FH_TRY(FH_CU(cuMemAlloc, &address, memory->capacity));
        break;
    case FH_MEMORY_PINNED:
        FH_TRY(FH_CU(cuMemHostAlloc, &pinned, memory->capacity,
                     FH_CU_MEMHOSTALLOC_PORTABLE | FH_CU_MEMHOSTALLOC_DEVICEMAP));
        break;
    case FH_MEMORY_RESERVED:
        FH_TRY(FH_CU(cuMemAddressReserve, &address, memory->capacity, FH_GRANULE, 0, 0));
        break;
    case FH_MEMORY_PHYSICAL:
        FH_TRY(FH_CU(cuMemCreate, &handle, memory->capacity, &properties, 0));
        break;
    }
    memory->address = pinned ? pinned : (char *)address;
    memory->native.number = (int64_t)handle;
    return ACL_SUCCESS;
}

static aclError release(const fh_memory *memory)
{
    FH_ON_DEVICE(&fh_cuda_devices[memory->device]);
    switch (memory->kind) {
    case FH_MEMORY_PINNED:
        return FH_CU(cuMemFreeHost, memory->address);
    case FH_MEMORY_RESERVED:
        return FH_CU(cuMemAddressFree, (CUdeviceptr)memory->address, memory->capacity);
    case FH_MEMORY_PHYSICAL:
        return FH_CU(cuMemRelease, memory->native.number);
    default:
        return FH_CU(cuMemFree, (CUdeviceptr)memory->address);
    }
}

void fh_cuda_release(fh_memory *memory)
{
    release(memory);
}

static unsigned open_to(int device, CUdeviceptr address, size_t size)
{
    const struct CUmemAccessDesc_st access = {FH_CU_MEM_LOCATION_TYPE_DEVICE, device,
                                              FH_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return fh_driver.cuMemSetAccess(address, size, &access, 1);
}

/* Enabling peer access does not cover mapped memory, so that is open from the start to every GPU that could
   reach it. The hardware limits the number of peers, and a client may need none, so a refusal is no error. */
static void open_to_peers(int owner, CUdeviceptr address, size_t size)
{
    for (int peer = 0; peer < fh_cuda_device_count; peer++) {
        int can = 0;
        if (peer != owner)
            fh_driver.cuDeviceCanAccessPeer(&can, fh_cuda_devices[peer].handle,
                                            fh_cuda_devices[owner].handle);
        if (can && open_to(peer, address, size))
            fh_log(FH_LOG_WARNING, "GPU %d cannot reach the memory that is mapped at %p", peer,
                   (void *)address);
    }
}

aclError fh_cuda_map_memory(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                            size_t physical_offset)
{
    if (physical_offset || size != physical->capacity)
        return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                       "aclrtMapMem: on a GPU, offset must be 0 and size the handle's, %zu",
                       physical->capacity);
    FH_ON_DEVICE(&fh_cuda_devices[physical->device]);
    CUdeviceptr address = (CUdeviceptr)reserved->address + offset;
    FH_TRY(FH_CU(cuMemMap, address, size, 0, physical->native.number, 0));
    aclError status = fh_cuda_status(open_to(physical->device, address, size), "cuMemSetAccess");
    if (status)
        fh_driver.cuMemUnmap(address, size);
    else
        open_to_peers(physical->device, address, size);
    return status;
}

aclError fh_cuda_unmap_memory(const fh_memory *reserved, size_t offset, size_t size)
{
    FH_ON_DEVICE(&fh_cuda_devices[reserved->device]);
    return FH_CU(cuMemUnmap, (CUdeviceptr)reserved->address + offset, size);
}
