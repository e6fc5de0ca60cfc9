/* Items are split by the leading digit of their range until the pieces are short enough for a network. */
#include "cpu/primitives/radix.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/primitives/ordering.h"

enum {
    NARROWEST_DIGIT = 8,
    WIDEST_DIGIT = 11,
    BUCKET_BITS = 6,   /* a digit is chosen for buckets of about this power of two */
    MOST_JOINED = 256, /* neighbouring buckets are sorted as one up to this size */
    LEAST_SHARED = 1 << 13,
};

/* One thread's share of the items. */
typedef struct part {
    fh_survey survey;
    uint32_t places[1 << WIDEST_DIGIT];
} part;

typedef struct split {
    uint64_t *to, *items, *spare;
    int64_t n;
    int threads;
    part *parts;
    uint64_t least;
    int shift, buckets;
} split;

static void sort_into(uint64_t *to, uint64_t *items, uint64_t *spare, int64_t n, int threads);

static int64_t part_start(const split *s, int64_t p)
{
    return s->n * p / s->threads;
}

/* Each part but the first starts an item early, to see whether the two are in order. */
static void survey_parts(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const split *s = shared;
    for (int64_t p = begin; p < end; p++) {
        int64_t first = part_start(s, p) - (p > 0);
        s->parts[p].survey = fh_cpu_ordering()->survey(s->items + first, part_start(s, p + 1) - first);
    }
}

static void count_parts(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const split s = *(const split *)shared;
    for (int64_t p = begin; p < end; p++) {
        uint32_t *counts = memset(s.parts[p].places, 0, s.buckets * sizeof *counts);
        const int64_t last = part_start(&s, p + 1);
#pragma GCC unroll 4
        for (int64_t i = part_start(&s, p); i < last; i++)
            counts[(s.items[i] - s.least) >> s.shift]++;
    }
}

/* Keeps the order within a bucket, so that one of equal keys is then sorted. */
static void distribute_parts(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const split s = *(const split *)shared;
    for (int64_t p = begin; p < end; p++) {
        uint32_t *places = s.parts[p].places;
        const int64_t last = part_start(&s, p + 1);
#pragma GCC unroll 4
        for (int64_t i = part_start(&s, p); i < last; i++)
            s.spare[places[(s.items[i] - s.least) >> s.shift]++] = s.items[i];
    }
}

/* Sorts the buckets that start in [begin, end): with several threads those that would keep one busy for too
   long, and with one the others. */
static void sort_buckets(const split *s, int64_t begin, int64_t end, int threads)
{
    const uint32_t *ends = s->parts[s->threads - 1].places;
    for (int64_t bucket = 0, start = 0; start < end; start = ends[bucket++]) {
        while (bucket + 1 < s->buckets && ends[bucket + 1] - start <= MOST_JOINED)
            bucket++;
        int64_t n = ends[bucket] - start;
        bool large = s->threads > 1 && n >= LEAST_SHARED && 2 * n * s->threads > s->n;
        if (start >= begin && large == (threads > 1))
            sort_into(s->to + start, s->spare + start, s->items + start, n, threads);
    }
}

static void sort_small_buckets(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    sort_buckets(shared, begin, end, 1);
}

/* False if the items are in order as they stand. */
static bool choose_digit(split *s)
{
    fh_parallel(s->threads, s->threads, survey_parts, s);
    fh_survey all = s->parts->survey;
    for (const part *p = s->parts + 1; p < s->parts + s->threads; p++)
        all = (fh_survey){FH_MIN(all.least, p->survey.least), FH_MAX(all.most, p->survey.most),
                          all.ordered && p->survey.ordered};
    if (all.ordered)
        return false;
    int digit = FH_MIN(FH_MAX(fh_bit_width(s->n) - BUCKET_BITS, NARROWEST_DIGIT), WIDEST_DIGIT);
    s->least = all.least;
    s->shift = FH_MAX(fh_bit_width(all.most - all.least) - digit, 0);
    s->buckets = (int)((all.most - all.least) >> s->shift) + 1;
    return true;
}

static void split_and_sort(split *s)
{
    fh_parallel(s->threads, s->threads, count_parts, s);
    uint32_t total = 0;
    for (int bucket = 0; bucket < s->buckets; bucket++)
        for (part *p = s->parts; p < s->parts + s->threads; p++) {
            uint32_t count = p->places[bucket];
            p->places[bucket] = total;
            total += count;
        }
    fh_parallel(s->threads, s->threads, distribute_parts, s);
    fh_parallel(s->threads, s->n, sort_small_buckets, s);
    if (s->threads > 1)
        sort_buckets(s, 0, s->n, s->threads);
}

/* `to` is `items` or `spare`. */
static void sort_into(uint64_t *to, uint64_t *items, uint64_t *spare, int64_t n, int threads)
{
    if (n <= fh_cpu_ordering()->most_networked) {
        fh_cpu_ordering()->network(to, items, n);
        return;
    }
    threads = (int)FH_MIN(threads, 2 * n / LEAST_SHARED);
    part only, *several = threads > 1 ? malloc(threads * sizeof only) : NULL;
    split s = {to, items, spare, n, several ? threads : 1, .parts = several ? several : &only};
    if (choose_digit(&s))
        split_and_sort(&s);
    else if (to != items)
        memcpy(to, items, n * sizeof *to);
    free(several);
}

void fh_sort_items(uint64_t *items, uint64_t *spare, int64_t n, int threads)
{
    sort_into(items, items, spare, n, threads);
}
