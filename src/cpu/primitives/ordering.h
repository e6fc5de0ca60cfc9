/* The vector loops of sorting and searching. They work on keys (math/real/order.h), and on items: the leading
   bits of a key above a position, FH_ITEM_BITS in all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cpu/device/isa.h"

enum {
    FH_KEY_GROUP = 32, /* arrays of keys are read up to a multiple of this */
    FH_RANKED = 64,    /* rows that are ranked side by side */
    FH_LONGEST_RANKED = 32,
};

typedef struct fh_survey {
    uint64_t least, most;
    bool ordered;
} fh_survey;

/* A key becomes the item ((key ^ flip) - least) >> dropped << position_bits | position. */
typedef struct fh_item_format {
    uint64_t flip, least;
    int dropped, position_bits;
} fh_item_format;

/* For keys of one width. All are xored with `flip` first. */
typedef struct fh_key_loops {
    /* Writes an item for each of the n keys that is at most `threshold`, and returns their number. The keys
       are those of the positions from `first` on. */
    int64_t (*admit)(uint64_t *items, const void *keys, int64_t n, int64_t first, uint64_t threshold,
                     const fh_item_format *format);
    /* Lowers each of n minima to the key beside it. */
    void (*lower)(void *minima, const void *keys, int64_t n, uint64_t flip);
    /* Each column of [length][FH_RANKED] keys is a row to sort. Lists the positions of each in order. */
    void (*rank)(uint8_t (*positions)[FH_LONGEST_RANKED], const void *keys, int64_t length, uint64_t flip);
    /* Adds `step` to each place whose probe is below its wanted key or, with `right`, not above it. */
    void (*advance)(int64_t *places, const void *probes, const void *wanted, int64_t n, bool right,
                    int64_t step);
} fh_key_loops;

typedef struct fh_ordering {
    int64_t most_networked;
    /* Sorts up to that many items. The arrays may coincide. */
    void (*network)(uint64_t *to, const uint64_t *items, int64_t n);
    fh_survey (*survey)(const uint64_t *numbers, int64_t n);
    /* Gives n items new keys. */
    void (*rekey)(uint64_t *items, const uint64_t *keys, int64_t n, const fh_item_format *format);
    /* The first item whose key is that of the next, or n. */
    int64_t (*find_tie)(const uint64_t *items, int64_t n, int position_bits);
    fh_key_loops narrow, wide;
} fh_ordering;

FH_DECLARE_FOR_ISAS(const fh_ordering, fh_ordering_table)

static inline const fh_ordering *fh_cpu_ordering(void)
{
    return FH_CHOOSE_ISA(const fh_ordering, fh_ordering_table);
}

/* The loops for the keys of elements of that many bytes. */
static inline const fh_key_loops *fh_cpu_key_loops(int size)
{
    return size == 8 ? &fh_cpu_ordering()->wide : &fh_cpu_ordering()->narrow;
}

static inline int fh_bit_width(uint64_t x)
{
    return x ? 64 - __builtin_clzll(x) : 0;
}
