/* Device addresses lie in a range that is never accessible, and are not used twice. Their bytes are kept in a
   second range, at the same offsets. */
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "standin.h"

enum { PAGE = 1 << 16, GRANULE = 2 << 20, POISON = 0xa5, MOST_POISONED = 16 << 20 };
#define RANGE ((size_t)1 << 39)

static uint64_t start, next;
static char *kept;
static uint64_t *ends; /* for each page, where the allocation or mapping that holds it ends */
static size_t in_use;

typedef struct tenure {
    uint8_t owner, closed_to; /* a device, and a bit for each */
} tenure;
static tenure *tenures; /* for each page */

typedef struct pinned {
    uint64_t address, size;
    LIST_ENTRY(pinned) others;
} pinned;
static LIST_HEAD(, pinned) all_pinned;

static void *map(void *address, size_t size, int protection, int file)
{
    int flags =
        (address ? MAP_FIXED : 0) | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED);
    void *mapped = mmap(address, size, protection, flags, file, 0);
    REQUIRE(mapped != MAP_FAILED);
    return mapped;
}

static uint64_t new_addresses(size_t size, size_t alignment)
{
    if (!start) {
        next = start = ((uint64_t)map(NULL, RANGE + GRANULE, PROT_NONE, -1) + GRANULE) / GRANULE * GRANULE;
        kept = map(NULL, RANGE, PROT_NONE, -1);
        ends = map(NULL, RANGE / PAGE * sizeof *ends, PROT_READ | PROT_WRITE, -1);
        tenures = map(NULL, RANGE / PAGE * sizeof *tenures, PROT_READ | PROT_WRITE, -1);
    }
    uint64_t address = (next / alignment + 2) * alignment;
    next = address + size;
    REQUIRE(next < start + RANGE);
    return address;
}

static uint64_t *end_at(uint64_t address)
{
    return start && address - start < RANGE ? &ends[(address - start) / PAGE] : NULL;
}

static tenure *tenure_at(uint64_t address)
{
    return end_at(address) ? &tenures[(address - start) / PAGE] : NULL;
}

/* It belongs to the current device. A file's pages start closed to all. */
static char *back(uint64_t address, size_t size, bool usable, int file)
{
    for (uint64_t page = address; page < address + size; page += PAGE) {
        REQUIRE(!*end_at(page) == usable);
        *end_at(page) = usable ? address + size : 0;
        *tenure_at(page) = (tenure){device_of(current_context()), file < 0 ? 0 : UINT8_MAX};
    }
    return map(kept + (address - start), size, usable ? PROT_READ | PROT_WRITE : PROT_NONE, file);
}

static pinned *pinned_at(uint64_t address)
{
    pinned *found = LIST_FIRST(&all_pinned);
    while (found && address - found->address >= found->size)
        found = LIST_NEXT(found, others);
    return found;
}

void *reach(uint64_t address, size_t size, bool pageable)
{
    if (end_at(address)) {
        uint64_t covered = address;
        while (covered<address + size && * end_at(covered)> covered)
            covered = *end_at(covered);
        if (covered >= address + size)
            return kept + (address - start);
    } else {
        const pinned *block = pinned_at(address);
        if (block ? address + size <= block->address + block->size : pageable)
            return (void *)address;
    }
    misuse("the %zu bytes at %p are not in an allocation", size, (void *)address);
}

static size_t total_bytes(void)
{
    return (size_t)setting("STANDIN_MEGABYTES", 64 << 10) << 20;
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    ENTER_CONTEXT();
    *total = total_bytes();
    *free = *total - in_use;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    ENTER_CONTEXT();
    REQUIRE(size > 0);
    if (size > total_bytes() - in_use)
        return CUDA_ERROR_OUT_OF_MEMORY;
    in_use += size;
    *address = new_addresses(size, PAGE);
    memset(back(*address, size, true, -1), POISON, size < MOST_POISONED ? size : MOST_POISONED);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    ENTER_CONTEXT();
    REQUIRE(end_at(address) && *end_at(address) && address % PAGE == 0 && !*end_at(address - PAGE));
    size_t size = *end_at(address) - address;
    back(address, size, false, -1);
    in_use -= size;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE(flags == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    pinned *block = malloc(sizeof *block);
    *address = memset(map(NULL, size, PROT_READ | PROT_WRITE, -1), POISON, size);
    *block = (pinned){.address = (uint64_t)*address, .size = size};
    LIST_INSERT_HEAD(&all_pinned, block, others);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address)
{
    ENTER_CONTEXT();
    pinned *block = pinned_at((uint64_t)address);
    REQUIRE(block && block->address == (uint64_t)address);
    munmap(address, block->size);
    LIST_REMOVE(block, others);
    free(block);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER();
    REQUIRE(attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
            (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL && end_at(address)));
    if (end_at(address) ? *end_at(address) <= address : !pinned_at(address))
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        *(int *)data = tenure_at(address)->owner;
    else
        *(unsigned *)data = end_at(address) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    return CUDA_SUCCESS;
}

/* Virtual memory. A physical handle is a file descriptor. */

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    ENTER();
    REQUIRE(size % GRANULE == 0 && GRANULE % alignment == 0 && !hint && !flags);
    if (size > RANGE / 4)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = new_addresses(size, GRANULE);
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    ENTER();
    REQUIRE(end_at(address) && !*end_at(address) && size % GRANULE == 0);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long flags)
{
    ENTER();
    REQUIRE(size % GRANULE == 0 && !flags && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
            properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE && !properties->requestedHandleTypes &&
            !properties->win32HandleMetaData && !properties->allocFlags.usage);
    if (size > total_bytes() - in_use)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = memfd_create("physical", MFD_CLOEXEC);
    REQUIRE(ftruncate((int)*handle, (off_t)size) == 0);
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER();
    REQUIRE(close((int)handle) == 0);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    ENTER();
    REQUIRE(address % GRANULE == 0 && !offset && !flags && lseek((int)handle, 0, SEEK_END) == (off_t)size);
    mprotect(back(address, size, true, (int)handle), size, PROT_NONE);
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count)
{
    ENTER();
    REQUIRE(count == 1 && access->location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
            access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    for (uint64_t page = address; page < address + size; page += PAGE)
        tenure_at(page)->closed_to &= ~(1 << access->location.id);
    mprotect(reach(address, size, false), size, PROT_READ | PROT_WRITE);
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    ENTER();
    REQUIRE(end_at(address) && *end_at(address) == address + size);
    back(address, size, false, -1);
    return CUDA_SUCCESS;
}

/* Copies and fills */

static void copy_rows(void *data)
{
    const CUDA_MEMCPY2D *copy = data;
    size_t width = copy->WidthInBytes;
    for (size_t row = 0; row < copy->Height; row++) {
        char *to = reach(copy->dstDevice + row * copy->dstPitch, width, true);
        const char *from = reach(copy->srcDevice + row * copy->srcPitch, width, true);
        REQUIRE(to + width <= from || from + width <= to);
        memcpy(to, from, width);
    }
}

static bool is_between_devices(CUdeviceptr to, CUdeviceptr from)
{
    return tenure_at(to) && tenure_at(from) && tenure_at(to)->owner != tenure_at(from)->owner;
}

static bool is_open(CUdeviceptr address)
{
    return !tenure_at(address) || !(tenure_at(address)->closed_to >> device_of(current_context()) & 1);
}

static bool is_owned(CUdeviceptr address, CUcontext context)
{
    return tenure_at(address) && tenure_at(address)->owner == device_of(context);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                           size_t size, CUstream stream)
{
    ENTER();
    REQUIRE(is_owned(to, to_context) && is_owned(from, from_context));
    const CUDA_MEMCPY2D copy = {.srcDevice = from, .dstDevice = to, .WidthInBytes = size, .Height = 1};
    ENQUEUE(stream, copy_rows, copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    ENTER();
    REQUIRE(is_owned(copy->dstDevice, copy->dstContext) && is_owned(copy->srcDevice, copy->srcContext));
    REQUIRE(copy->srcMemoryType == CU_MEMORYTYPE_DEVICE && copy->dstMemoryType == CU_MEMORYTYPE_DEVICE &&
            copy->Depth == 1 && copy->srcHeight >= copy->Height && copy->dstHeight >= copy->Height);
    const CUDA_MEMCPY2D rows = {.srcDevice = copy->srcDevice,
                                .srcPitch = copy->srcPitch,
                                .dstDevice = copy->dstDevice,
                                .dstPitch = copy->dstPitch,
                                .WidthInBytes = copy->WidthInBytes,
                                .Height = copy->Height};
    ENQUEUE(stream, copy_rows, rows);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    ENTER();
    REQUIRE(!is_between_devices(to, from) && is_open(to) && is_open(from));
    const CUDA_MEMCPY2D copy = {.srcDevice = from, .dstDevice = to, .WidthInBytes = size, .Height = 1};
    ENQUEUE(stream, copy_rows, copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ENTER();
    REQUIRE(copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED && copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED &&
            !(copy->srcXInBytes | copy->srcY | copy->dstXInBytes | copy->dstY));
    REQUIRE(!is_between_devices(copy->dstDevice, copy->srcDevice));
    if (copy->srcPitch > INT32_MAX || copy->dstPitch > INT32_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    ENQUEUE(stream, copy_rows, *copy);
    return CUDA_SUCCESS;
}

typedef struct fill {
    CUdeviceptr address;
    size_t size;
    int value;
} fill;

static void fill_bytes(void *data)
{
    const fill *wanted = data;
    memset(reach(wanted->address, wanted->size, false), wanted->value, wanted->size);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t size, CUstream stream)
{
    ENTER();
    const fill wanted = {address, size, value};
    ENQUEUE(stream, fill_bytes, wanted);
    return CUDA_SUCCESS;
}
