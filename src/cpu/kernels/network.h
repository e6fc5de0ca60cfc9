/* A bitonic sorting network for items. As doubles they are finite and not negative, so they keep their order,
   and every instruction set has a fast minimum and maximum for them.

   Each merge first compares mirror images, so that all comparisons put the smaller item first. Those with
   blocks past the end, which stand for infinities, can then be left out. */
#pragma once

#include "base/macros.h"
#include "cpu/kernels/bits.h"
#include "math/core/polynomial.h"

/* A block of vectors is held in registers. Wider vectors make longer networks worth their n log^2 n steps. */
enum { BLOCK_VECTORS = 8, BLOCK_ITEMS = BLOCK_VECTORS * F64_LANES, MOST_NETWORKED = 64 * BLOCK_ITEMS };

/* The library's memcpy. Knowing that the size is small, GCC would use a string instruction, which starts
   slowly. */
static __attribute__((noinline)) void *copy_words(void *to, const void *from, int64_t n)
{
    return memcpy(to, from, n * sizeof(uint64_t));
}

FH_INLINE void order(vf64 *low, vf64 *high)
{
    vf64 a = *low, b = *high;
    *low = f64_min(a, b);
    *high = f64_max(a, b);
}

/* Leaves the lanes of `high` reversed, which the rest of a merge does not mind. */
FH_INLINE void order_mirrored(vf64 *low, vf64 *high)
{
#define MIRRORED(i) (F64_LANES - 1 - (i))
    *high = FH_SHUFFLE(*high, *high, MIRRORED);
    order(low, high);
}

/* Sorts two vectors that are each bitonic. Every trade brings the next pairs face to face. */
FH_INLINE void finish_lanes(vf64 *a, vf64 *b)
{
    FH_UNROLL
    for (int bytes = VECTOR_BYTES / 2; bytes >= 8; bytes /= 2) {
        trade_runs((vbits *)a, (vbits *)b, bytes);
        order(a, b);
    }
    vf64 low = FH_SHUFFLE(*a, *b, FH_ZIP_LOW_LANE);
    *b = FH_SHUFFLE(*a, *b, FH_ZIP_HIGH_LANE);
    *a = low;
}

/* Sorts each bitonic run of `run` vectors in a block. */
FH_INLINE void finish_runs(vf64 *v, const int run)
{
    FH_UNROLL
    for (int apart = BLOCK_VECTORS / 2; apart > 0; apart /= 2) {
        FH_UNROLL
        for (int i = 0; i < BLOCK_VECTORS; i++)
            if (apart < run && !(i & apart))
                order(&v[i], &v[i + apart]);
    }
    FH_UNROLL
    for (int i = 0; i < BLOCK_VECTORS; i += 2)
        finish_lanes(&v[i], &v[i + 1]);
}

/* Sorts the columns by Batcher's odd-even merges, and turns each into a run of whole vectors. */
FH_INLINE void sort_columns(vf64 *runs, vf64 *v)
{
    static const uint8_t pairs[] = {001, 023, 045, 067, 002, 013, 046, 057, 012, 056,
                                    004, 015, 026, 037, 024, 035, 012, 034, 056};
    FH_UNROLL
    for (int i = 0; i < FH_COUNT(pairs); i++)
        order(&v[pairs[i] / 8], &v[pairs[i] % 8]);
    FH_UNROLL
    for (int apart = 1; apart < F64_LANES; apart *= 2) {
        FH_UNROLL
        for (int i = 0; i < BLOCK_VECTORS; i++)
            if (!(i & apart))
                trade_runs((vbits *)&v[i], (vbits *)&v[i + apart], 8 * apart);
    }
    FH_UNROLL
    for (int i = 0; i < BLOCK_VECTORS; i++)
        runs[i % F64_LANES * (BLOCK_VECTORS / F64_LANES) + i / F64_LANES] = v[i];
}

FH_INLINE void copy_block(void *to, const void *from)
{
    FH_UNROLL
    for (int64_t i = 0; i < BLOCK_VECTORS; i++)
        store_f64((vf64 *)to + i, load_f64((const char *)from + i * VECTOR_BYTES));
}

static void sort_block(vf64 *to, const void *from)
{
    vf64 columns[BLOCK_VECTORS], v[BLOCK_VECTORS];
    copy_block(columns, from);
    sort_columns(v, columns);
    FH_UNROLL
    for (int run = BLOCK_VECTORS / F64_LANES; run < BLOCK_VECTORS; run *= 2) {
        FH_UNROLL
        for (int i = 0; i < BLOCK_VECTORS; i++)
            if (!(i & run))
                order_mirrored(&v[i], &v[i ^ (2 * run - 1)]);
        finish_runs(v, run);
    }
    copy_block(to, v);
}

/* Merges two sorted runs, of `run` vectors and of the rest up to `count`. */
static void merge_runs(vf64 *v, int64_t run, int64_t count)
{
    for (int64_t i = 0; i < count - run; i += BLOCK_VECTORS) {
        FH_UNROLL
        for (int k = 0; k < BLOCK_VECTORS; k++)
            order_mirrored(&v[run - 1 - i - k], &v[run + i + k]);
    }
    for (int64_t apart = run / 2; apart >= BLOCK_VECTORS; apart /= 2)
        for (int64_t i = apart; i < count; i = (i + BLOCK_VECTORS) | apart) {
            FH_UNROLL
            for (int k = 0; k < BLOCK_VECTORS; k++)
                order(&v[i - apart + k], &v[i + k]);
        }
    for (int64_t i = 0; i < count; i += BLOCK_VECTORS) {
        vf64 block[BLOCK_VECTORS];
        copy_block(block, v + i);
        finish_runs(block, BLOCK_VECTORS);
        copy_block(v + i, block);
    }
}

static void sort_by_network(uint64_t *to, const uint64_t *items, int64_t n)
{
    vf64 v[MOST_NETWORKED / F64_LANES];
    int64_t count = 0, done = 0;
    for (; done + BLOCK_ITEMS <= n; done += BLOCK_ITEMS, count += BLOCK_VECTORS)
        sort_block(v + count, items + done);
    if (done < n) {
        FH_UNROLL
        for (int i = 0; i < BLOCK_VECTORS; i++)
            v[count + i] = f64_of(F64_INFINITY);
        sort_block(v + count, copy_words(v + count, items + done, n - done));
        count += BLOCK_VECTORS;
    }
    for (int64_t run = BLOCK_VECTORS; run < count; run *= 2)
        for (int64_t i = 0; i + run < count; i += 2 * run)
            merge_runs(v + i, run, FH_MIN(count - i, 2 * run));
    copy_words(to, v, n);
}
