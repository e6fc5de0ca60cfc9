/* The wrapper round a back end. The client's device addresses lead nowhere, and the bytes are elsewhere. */
#include "base/error.h"
#include "base/macros.h"
#include "base/thread.h"
#include "check/shadow.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The poison reads as NaN in the usual floats, and as -1 in the signed integers. */
enum { POISON = 0xFF };

static const fh_backend *inner;

/* The client's addresses are whole pages of their own, with a spare one behind. */
size_t fh_shadow_page_bytes(const fh_memory *memory)
{
    size_t page = getpagesize();
    return FH_ROUND_UP(memory->capacity, page) + page;
}

static aclError give_addresses(fh_memory *memory, fh_shadow *shadow)
{
    if (memory->kind == FH_MEMORY_RESERVED) {
        FH_TRY(inner->allocate(memory));
        shadow->reserved = *memory;
        return ACL_SUCCESS;
    }
    bool pinned = memory->kind == FH_MEMORY_PINNED;
    if (!pinned && !fh_byte_set_init(&shadow->written, 0, memory->capacity))
        return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%m");
    memory->address = mmap(NULL, fh_shadow_page_bytes(memory), pinned ? PROT_READ | PROT_WRITE : PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory->address == MAP_FAILED)
        return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%m");
    shadow->written.origin = (uintptr_t)memory->address;
    if (pinned)
        shadow->real.address = memory->address;
    memset(shadow->real.address, POISON, memory->capacity);
    return ACL_SUCCESS;
}

static void destroy_shadow(fh_shadow *shadow)
{
    if (shadow->real.kind != FH_MEMORY_PINNED && shadow->real.address)
        inner->release(&shadow->real);
    if (shadow->reserved.address)
        inner->release(&shadow->reserved);
    free(shadow->written.words);
    free(shadow->pending);
    free(shadow);
}

static aclError allocate(fh_memory *memory)
{
    if (memory->kind == FH_MEMORY_STAGING || memory->kind == FH_MEMORY_PHYSICAL)
        return inner->allocate(memory);
    fh_shadow *shadow = malloc(sizeof *shadow);
    if (!shadow)
        return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%m");
    *shadow =
        (fh_shadow){.real = {.kind = memory->kind, .device = memory->device, .capacity = memory->capacity},
                    .allocated = fh_site_here()};
    aclError status = memory->kind == FH_MEMORY_PINNED ? ACL_SUCCESS : inner->allocate(&shadow->real);
    status = status ? status : give_addresses(memory, shadow);
    if (status)
        destroy_shadow(shadow);
    else
        memory->native.pointer = shadow;
    return status;
}

static void release(fh_memory *memory)
{
    if (memory->kind == FH_MEMORY_STAGING || memory->kind == FH_MEMORY_PHYSICAL)
        inner->release(memory);
    else
        destroy_shadow(memory->native.pointer);
    if (memory->kind == FH_MEMORY_DEVICE || memory->kind == FH_MEMORY_PINNED)
        munmap(memory->address, fh_shadow_page_bytes(memory));
}

static aclError map(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                    size_t physical_offset)
{
    const fh_shadow *shadow = reserved->native.pointer;
    return inner->map(&shadow->real, offset, size, physical, physical_offset);
}

static aclError unmap(const fh_memory *reserved, size_t offset, size_t size)
{
    const fh_shadow *shadow = reserved->native.pointer;
    return inner->unmap(&shadow->real, offset, size);
}

static aclError transfer_now(int device, const fh_task *task)
{
    fh_actor host = {.call = task->name, .site = fh_site_here()};
    fh_task real = *task;
    FH_LOCKED(FH_LOCK_CHECK);
    fh_shadow_task(&real, &host, &fh_host_clock);
    fh_guards_lift();
    aclError status = inner->transfer_now(device, &real);
    fh_guards_restore();
    return status;
}

static aclError open_device(int *device_count)
{
    fh_faults_catch();
    return inner->open(device_count);
}

const fh_backend *fh_check_backend(const fh_backend *wrapped)
{
    static fh_backend backend;
    inner = wrapped;
    backend = *inner;
    backend.runs_on_host_memory = false;
    backend.open = open_device;
    backend.allocate = allocate;
    backend.release = release;
    backend.map = map;
    backend.unmap = unmap;
    backend.transfer_now = transfer_now;
    return &backend;
}
