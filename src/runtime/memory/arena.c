/* Host addresses that serve only as the runtime's memory. They are kept when their pages go back to the
   system, so a pointer to a freed block is not mistaken for the client's own memory. */
#include "base/macros.h"
#include "base/thread.h"
#include "runtime/memory/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NO_MEMORY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
#define CHUNK (2 * FH_GRANULE)
#define LARGEST_KEPT ((size_t)256 << 30) /* a few larger ranges could use up the address space */

/* The addresses of one block at a time. A large slot is a range to itself; others are cut from chunks. */
typedef struct slot {
    fh_memory range;
    struct slot *next_idle;
} slot;

/* FH_LOCK_MEMORY guards these. */
static slot *idle[FH_SIZE_CLASSES];
static char *uncut;
static size_t uncut_bytes;

static char *map_aligned(size_t size, int protection)
{
    char *mapped = mmap(NULL, size + FH_GRANULE, protection, NO_MEMORY, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)mapped % FH_GRANULE;
    if (lead)
        munmap(mapped, lead);
    munmap(mapped + lead + size, FH_GRANULE - lead);
    return mapped + lead;
}

static slot *new_range(size_t size, int protection)
{
    slot *made = malloc(sizeof *made);
    char *address = made ? map_aligned(size, protection) : NULL;
    if (address) {
        *made = (slot){.range = {.address = address, .capacity = size}};
        if (fh_range_register(&made->range))
            return made;
        munmap(address, size);
    }
    free(made);
    return NULL;
}

static slot *cut(size_t size)
{
    if (uncut_bytes < size) {
        const slot *chunk = new_range(CHUNK, PROT_READ | PROT_WRITE);
        if (!chunk)
            return NULL;
        uncut = chunk->range.address;
        uncut_bytes = CHUNK;
    }
    slot *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (slot){.range = {.address = uncut, .capacity = size}};
    uncut += size;
    uncut_bytes -= size;
    return made;
}

static slot *take_slot(size_t size)
{
    FH_LOCKED(FH_LOCK_MEMORY);
    slot **first = &idle[fh_size_class(size)], *taken = *first;
    if (!taken)
        return size < FH_GRANULE ? cut(size) : new_range(size, PROT_NONE);
    *first = taken->next_idle;
    return taken;
}

/* Under `ulimit -v` the client may need the addresses itself. */
static bool addresses_are_scarce(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* Gives the slot's pages back. False if its addresses should go too. */
static bool vacate(const fh_memory *range)
{
    if (range->capacity >= FH_GRANULE)
        return range->capacity <= LARGEST_KEPT && !addresses_are_scarce() &&
               mmap(range->address, range->capacity, PROT_NONE, NO_MEMORY | MAP_FIXED, -1, 0) != MAP_FAILED;
    size_t page = getpagesize(), lead = -(uintptr_t)range->address % page;
    if (range->capacity >= lead + page)
        madvise(range->address + lead, (range->capacity - lead) / page * page, MADV_DONTNEED);
    return true;
}

void fh_arena_release(const fh_memory *memory)
{
    slot *own = memory->native.pointer;
    bool keeps = vacate(&own->range);
    FH_LOCKED(FH_LOCK_MEMORY);
    if (keeps) {
        slot **first = &idle[fh_size_class(own->range.capacity)];
        own->next_idle = *first;
        *first = own;
    } else {
        fh_range_unregister(&own->range);
        munmap(own->range.address, own->range.capacity);
        free(own);
    }
}

bool fh_arena_allocate(fh_memory *memory)
{
    size_t size = fh_class_size(FH_ROUND_UP(memory->capacity, FH_ALIGNMENT));
    bool large = size >= FH_GRANULE;
    slot *taken = take_slot(large ? FH_ROUND_UP(size, FH_GRANULE) : size);
    if (!taken)
        return false;
    memory->address = taken->range.address;
    memory->native.pointer = taken;
    if (!large || memory->kind == FH_MEMORY_RESERVED)
        return true;
    /* Without MAP_NORESERVE, so that the system refuses what it could never provide. */
    size = FH_ROUND_UP(memory->capacity, FH_GRANULE);
    if (mmap(memory->address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED) {
        fh_arena_release(memory);
        memory->address = NULL;
        return false;
    }
    madvise(memory->address, size, MADV_HUGEPAGE);
    return true;
}
