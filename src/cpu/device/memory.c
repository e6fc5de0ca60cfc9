/* The CPU device's memory: the heap for small blocks, huge pages for large ones, and memory files for those
   that clients map themselves. */
#include "cpu/device/memory.h"

#include "base/error.h"
#include "base/macros.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RESERVE_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static size_t total_bytes;
static _Atomic size_t used_bytes;

/* The machine's memory, or the container's share of it. */
static void find_total(void)
{
    total_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file)
        return;
    char text[32];
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (limit)
        total_bytes = FH_MIN(total_bytes, limit);
    fclose(file);
}

static size_t total_memory(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_total);
    return total_bytes;
}

aclError fh_cpu_memory_info(int device, size_t *free, size_t *total)
{
    (void)device;
    size_t used = used_bytes;
    *total = total_memory();
    *free = *total - FH_MIN(used, *total);
    return ACL_SUCCESS;
}

static size_t mapped_size(const fh_memory *memory)
{
    return FH_ROUND_UP(memory->capacity, FH_GRANULE);
}

static char *map_aligned(size_t size, int protection, int flags)
{
    char *mapped = mmap(NULL, size + FH_GRANULE, protection, flags, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)mapped % FH_GRANULE;
    if (lead)
        munmap(mapped, lead);
    munmap(mapped + lead + size, FH_GRANULE - lead);
    return mapped + lead;
}

static bool create_file(fh_memory *memory)
{
    int file = memfd_create("foothill", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)memory->capacity) != 0) {
        close(file);
        return false;
    }
    memory->native.number = file;
    return file >= 0;
}

static bool obtain(fh_memory *memory)
{
    if (memory->kind == FH_MEMORY_PHYSICAL)
        return create_file(memory);
    if (memory->kind == FH_MEMORY_RESERVED) {
        memory->address = map_aligned(mapped_size(memory), PROT_NONE, RESERVE_FLAGS);
    } else if (memory->capacity < FH_GRANULE) {
        memory->address = aligned_alloc(FH_ALIGNMENT, FH_ROUND_UP(memory->capacity, FH_ALIGNMENT));
    } else {
        memory->address =
            map_aligned(mapped_size(memory), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        if (memory->address)
            madvise(memory->address, mapped_size(memory), MADV_HUGEPAGE);
    }
    return memory->address;
}

static size_t device_bytes(const fh_memory *memory)
{
    return memory->kind == FH_MEMORY_RESERVED || memory->kind == FH_MEMORY_PINNED ? 0 : memory->capacity;
}

/* Linux would promise more than there is and kill the process later; a device says no at once. */
aclError fh_cpu_allocate(fh_memory *memory)
{
    size_t bytes = device_bytes(memory), before = atomic_fetch_add(&used_bytes, bytes),
           total = total_memory();
    bool fits = before + bytes <= total;
    if (fits && obtain(memory))
        return ACL_SUCCESS;
    used_bytes -= bytes;
    if (fits)
        return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%m");
    return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%zu of the device's %zu are in use", before, total);
}

void fh_cpu_release(fh_memory *memory)
{
    used_bytes -= device_bytes(memory);
    if (memory->kind == FH_MEMORY_PHYSICAL)
        close((int)memory->native.number);
    else if (memory->capacity < FH_GRANULE)
        free(memory->address);
    else
        munmap(memory->address, mapped_size(memory));
}

aclError fh_cpu_map_memory(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                           size_t physical_offset)
{
    if (mmap(reserved->address + offset, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             (int)physical->native.number, (off_t)physical_offset) == MAP_FAILED)
        return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "aclrtMapMem: %m");
    return ACL_SUCCESS;
}

aclError fh_cpu_unmap_memory(const fh_memory *reserved, size_t offset, size_t size)
{
    if (mmap(reserved->address + offset, size, PROT_NONE, RESERVE_FLAGS | MAP_FIXED, -1, 0) == MAP_FAILED)
        return fh_fail(ACL_ERROR_RT_MEMORY_FREE, "aclrtUnmapMem: %m");
    return ACL_SUCCESS;
}
