/* Host addresses that serve only as the runtime's memory. They are kept when their pages go back to the
   system, so a pointer to a freed block is not mistaken for the client's own memory. */
#include "base/macros.h"
#include "base/thread.h"
#include "runtime/memory/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Without MAP_NORESERVE, so that the system refuses to make writable what it could never provide. */
enum { PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };
#define LEAST_RETURNED ((size_t)128 << 10) /* when addresses are scarce */
#define CHUNK (2 * FH_GRANULE)
#define LARGEST_KEPT ((size_t)256 << 30) /* a few larger ranges could use up the address space */

/* The addresses of one block at a time. A large slot is a range to itself; others are cut from chunks. */
typedef struct slot {
    fh_memory range;
    struct slot *chunk, *next_idle;
    size_t taken; /* of a chunk: how many of its slots hold a block */
} slot;

/* FH_LOCK_MEMORY guards these. */
static slot *idle[FH_SIZE_CLASSES];
static slot *newest_chunk;
static char *uncut;
static size_t uncut_bytes;

static char *map_aligned(size_t size, int protection)
{
    bool large = size >= FH_GRANULE;
    char *mapped = mmap(NULL, size + large * FH_GRANULE, protection, PRIVATE, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (!large)
        return mapped;
    size_t lead = -(uintptr_t)mapped % FH_GRANULE;
    if (lead)
        munmap(mapped, lead);
    munmap(mapped + lead + size, FH_GRANULE - lead);
    return mapped + lead;
}

static void destroy_range(slot *own)
{
    fh_range_unregister(&own->range);
    munmap(own->range.address, own->range.capacity);
    free(own);
}

/* The last resort, when the process is out of addresses or mappings. Returns whether there were any. */
static bool destroy_idle_ranges(void)
{
    bool any = false;
    for (int c = fh_size_class(FH_GRANULE); c < FH_SIZE_CLASSES; c++)
        for (slot *own = NULL; (own = idle[c]); any = true) {
            idle[c] = own->next_idle;
            destroy_range(own);
        }
    return any;
}

static slot *new_range(size_t size, int protection)
{
    slot *made = malloc(sizeof *made);
    char *address = made ? map_aligned(size, protection) : NULL;
    if (made && !address && destroy_idle_ranges())
        address = map_aligned(size, protection);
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
        slot *chunk = new_range(CHUNK, PROT_READ | PROT_WRITE);
        if (!chunk)
            return NULL;
        newest_chunk = chunk;
        uncut = chunk->range.address;
        uncut_bytes = CHUNK;
    }
    slot *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (slot){.range = {.address = uncut, .capacity = size}, .chunk = newest_chunk};
    newest_chunk->taken++;
    uncut += size;
    uncut_bytes -= size;
    return made;
}

/* Under `ulimit -v` the client may need the addresses itself. */
static bool addresses_are_scarce(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

static slot *take_slot(size_t size)
{
    FH_LOCKED(FH_LOCK_MEMORY);
    slot **first = &idle[fh_size_class(size)], *taken = *first;
    if (taken) {
        *first = taken->next_idle;
        if (taken->chunk)
            taken->chunk->taken++;
        return taken;
    }
    if (size >= FH_GRANULE)
        return new_range(size, PROT_NONE);
    return size >= LEAST_RETURNED && addresses_are_scarce() ? new_range(size, PROT_READ | PROT_WRITE)
                                                            : cut(size);
}

/* Gives the slot's pages back. False if its addresses should go too. */
static bool vacate(const slot *own)
{
    const fh_memory *range = &own->range;
    if (!own->chunk)
        return range->capacity >= FH_GRANULE && range->capacity <= LARGEST_KEPT && !addresses_are_scarce() &&
               mmap(range->address, range->capacity, PROT_NONE, PRIVATE | MAP_FIXED, -1, 0) != MAP_FAILED;
    size_t page = getpagesize(), lead = -(uintptr_t)range->address % page;
    if (range->capacity >= lead + page)
        madvise(range->address + lead, (range->capacity - lead) / page * page, MADV_DONTNEED);
    return true;
}

void fh_arena_release(const fh_memory *memory)
{
    slot *own = memory->native.pointer;
    bool keeps = vacate(own);
    FH_LOCKED(FH_LOCK_MEMORY);
    if (own->chunk && --own->chunk->taken == 0) /* the pages that its slots share */
        madvise(own->chunk->range.address, CHUNK, MADV_DONTNEED);
    if (keeps) {
        slot **first = &idle[fh_size_class(own->range.capacity)];
        own->next_idle = *first;
        *first = own;
    } else {
        destroy_range(own);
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
    /* A refused mmap with MAP_FIXED may leave a hole, which another thread could be given. */
    size = FH_ROUND_UP(memory->capacity, FH_GRANULE);
    if (mprotect(memory->address, size, PROT_READ | PROT_WRITE) != 0) {
        fh_arena_release(memory);
        memory->address = NULL;
        return false;
    }
    madvise(memory->address, size, MADV_HUGEPAGE);
    return true;
}
