/* The sort primitive. A row becomes items of key and position, which are distinct, so that any sort of them
   is stable. When only the first k are wanted, the row streams past a threshold that at least k elements
   clear, and only those are kept and sorted. Short rows are ranked side by side. */
#include "plan/primitives/sort.h"

#include <string.h>

#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/primitives/ordering.h"
#include "cpu/primitives/radix.h"
#include "cpu/walk/kernel.h"
#include "cpu/walk/slab.h"

typedef struct job {
    const fh_view *view;
    fh_shape rows;
    int size, key_size; /* in bytes */
    int64_t length, k, room;
    fh_item_format format; /* an item may lack the last bits of its key */
    int threads;           /* for one row */
    fh_loop *make_keys;
    const fh_key_loops *loops;
    const fh_moves *moves;
} job;

typedef struct row {
    const job *job;
    char *start[FH_SORT_IN + 1];
    uint64_t *items, *spare;
} row;

typedef struct block {
    _Alignas(64) uint64_t words[FH_SORT_BLOCK];
} block;

static int64_t stride_of(const job *j, int view)
{
    return j->view[view].stride[j->rows.rank];
}

static int threads_for_items(const job *j, int64_t n)
{
    return j->threads > 1 ? FH_MIN(j->threads, fh_threads_for((double)n)) : 1;
}

static void read_keys(const row *r, block *keys, int64_t first, int64_t n)
{
    const job *j = r->job;
    block elements;
    int64_t stride = stride_of(j, FH_SORT_IN);
    const void *source = r->start[FH_SORT_IN] + first * stride * j->size;
    if (stride != 1) {
        j->moves->gather(&elements, source, &(fh_grid){1, n, 0, stride});
        source = &elements;
    }
    j->make_keys(n, keys, &source);
}

/* Writes the items of the elements in a block that clear the threshold, and returns their number. */
static int64_t admit_block(const row *r, uint64_t *items, int64_t first, int64_t n, uint64_t threshold)
{
    block keys;
    read_keys(r, &keys, first, n);
    return r->job->loops->admit(items, &keys, n, first, threshold, &r->job->format);
}

static void list_positions(const job *j, int64_t *positions, const uint64_t *items, int64_t n)
{
    const uint64_t mask = ~(UINT64_MAX << j->format.position_bits);
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        positions[i] = (int64_t)(items[i] & mask);
}

/* The elements at some positions, which are used up. */
static void fetch(const row *r, void *elements, int64_t *positions, int64_t n)
{
    const int64_t stride = stride_of(r->job, FH_SORT_IN);
    for (int64_t i = 0; stride != 1 && i < n; i++)
        positions[i] *= stride;
    r->job->moves->gather_at(elements, r->start[FH_SORT_IN], positions, n);
}

static void widen_keys(const job *j, uint64_t *wide, const void *keys, int64_t n)
{
    if (j->key_size == sizeof *wide)
        memcpy(wide, keys, n * sizeof *wide);
    else
        for (int64_t i = 0; i < n; i++)
            wide[i] = ((const uint32_t *)keys)[i];
}

/* Puts the whole keys of some items in the spare room. */
static void fetch_keys(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const row *r = shared;
    for (int64_t i = begin; i < end; i += FH_SORT_BLOCK) {
        int64_t positions[FH_SORT_BLOCK], n = FH_MIN(FH_SORT_BLOCK, end - i);
        block elements, keys;
        list_positions(r->job, positions, r->items + i, n);
        fetch(r, &elements, positions, n);
        r->job->make_keys(n, &keys, (const void *[]){&elements});
        widen_keys(r->job, r->spare + i, &keys, n);
    }
}

static row from_item(const row *r, int64_t first)
{
    row rest = *r;
    rest.items += first;
    rest.spare += first;
    return rest;
}

static void sort_by_whole_keys(row *r, int64_t n);

/* The end of the run of items that tie with item i. */
static int64_t run_end(const row *r, int64_t i, int64_t n)
{
    while (++i < n && (r->items[i] ^ r->items[i - 1]) >> r->job->format.position_bits == 0)
        continue;
    return i;
}

/* Sorts those runs of tied items whose whole keys are out of order. */
static void settle_runs(row *r, int64_t n)
{
    const fh_item_format *f = &r->job->format;
    fh_parallel(threads_for_items(r->job, n), n, fetch_keys, r);
    for (int64_t i = 1, settled = 0; i < n; i++) {
        if ((r->spare[i - 1] ^ f->flip) <= (r->spare[i] ^ f->flip))
            continue;
        int64_t start = i - 1;
        while (start > settled && (r->items[start - 1] ^ r->items[i]) >> f->position_bits == 0)
            start--;
        i = settled = run_end(r, i, n);
        row run = from_item(r, start);
        sort_by_whole_keys(&run, i - start);
    }
}

/* Where ties follow each other closely, as when elements repeat, ever longer spans are looked at together. */
static void settle_ties(row *r, int64_t n)
{
    for (int64_t end = 0, span = 1;;) {
        int64_t gap = fh_cpu_ordering()->find_tie(r->items + end, n - end, r->job->format.position_bits);
        int64_t start = end + gap;
        if (start == n)
            return;
        span = gap < 16 ? 2 * span : 1;
        end = run_end(r, FH_MIN(start + span, n - 1), n);
        row tied = from_item(r, start);
        settle_runs(&tied, end - start);
    }
}

/* Sorts by the leading bits of the keys' range, then each run that those leave tied by the rest. Equal keys
   come in the order of their positions. */
static void sort_by_whole_keys(row *r, int64_t n)
{
    const job *j = r->job;
    const fh_ordering *loops = fh_cpu_ordering();
    fh_parallel(threads_for_items(j, n), n, fetch_keys, r);
    fh_survey keys = loops->survey(r->spare, n);
    if (keys.least == keys.most)
        return;
    fh_item_format format = j->format;
    format.least = FH_MIN(keys.least ^ format.flip, keys.most ^ format.flip);
    format.dropped = FH_MAX(fh_bit_width(keys.most - keys.least) + format.position_bits - FH_ITEM_BITS, 0);
    loops->rekey(r->items, r->spare, n, &format);
    fh_sort_items(r->items, r->spare, n, j->threads);
    if (format.dropped > 0)
        settle_ties(r, n);
}

static void sort_held(row *r, int64_t n)
{
    if (r->job->format.dropped)
        sort_by_whole_keys(r, n);
    else
        fh_sort_items(r->items, r->spare, n, r->job->threads);
}

/* A threshold that at least k keys clear, and seldom many more: the kth least of the minima of 2k groups. Of
   a long row it samples some blocks, the last among them, since that is where streaming alone does worst. */
static uint64_t estimate_bar(const row *r)
{
    const job *j = r->job;
    const int64_t groups = FH_ROUND_UP(2 * j->k, FH_KEY_GROUP);
    const int64_t step = FH_SORT_BLOCK * (j->length / (FH_SORT_BLOCK * j->k + 8192) + 1);
    char *minima = memset(r->spare, 0xff, groups * j->key_size);
    for (int64_t end = j->length, group = 0; end > 0; end -= step) {
        block keys;
        int64_t n = FH_MIN(end, FH_SORT_BLOCK);
        read_keys(r, &keys, end - n, n);
        for (int64_t i = 0, count; i < n; i += count) {
            count = FH_MIN(n - i, groups - group);
            j->loops->lower(minima + group * j->key_size, (char *)&keys + i * j->key_size, count,
                            j->format.flip);
            group = group + count == groups ? 0 : group + count;
        }
    }
    const int dropped = j->key_size == 8 ? 64 - FH_ITEM_BITS : 0;
    widen_keys(j, r->items, minima, groups);
    for (int64_t i = 0; dropped && i < groups; i++)
        r->items[i] >>= dropped;
    fh_sort_items(r->items, r->spare, groups, j->threads);
    return r->items[j->k - 1] << dropped | ~(UINT64_MAX << dropped);
}

static void select_first(row *r)
{
    const job *j = r->job;
    const int64_t enough = j->k + FH_MAX(j->k, 64);
    uint64_t threshold = estimate_bar(r);
    int64_t held = 0;
    for (int64_t first = 0, n; first < j->length; first += n) {
        n = FH_MIN(FH_MIN(j->length - first, j->room - held), FH_SORT_BLOCK);
        held += admit_block(r, r->items + held, first, n, threshold);
        if (held < enough || first + n == j->length)
            continue;
        sort_held(r, held);
        held = j->k;
        fetch_keys(r, held - 1, held, 0);
        threshold = r->spare[held - 1] ^ j->format.flip;
        /* A later element loses a tie, so it must be below the kth key. */
        if (threshold-- == 0)
            return;
    }
    sort_held(r, held);
}

static void admit_all(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const row *r = shared;
    for (int64_t first = begin; first < end; first += FH_SORT_BLOCK)
        admit_block(r, r->items + first, first, FH_MIN(FH_SORT_BLOCK, end - first), UINT64_MAX);
}

static void write_results(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const row *r = shared;
    const job *j = r->job;
    for (int64_t i = begin; i < end; i += FH_SORT_BLOCK) {
        int64_t positions[FH_SORT_BLOCK], n = FH_MIN(FH_SORT_BLOCK, end - i);
        int64_t stride = stride_of(j, FH_SORT_INDICES);
        list_positions(j, positions, r->items + i, n);
        fh_cpu_moves(8)->scatter(r->start[FH_SORT_INDICES] + i * stride * 8, positions,
                                 &(fh_grid){1, n, 0, stride});
        if (!r->start[FH_SORT_VALUES])
            continue;
        block elements;
        stride = stride_of(j, FH_SORT_VALUES);
        char *to = r->start[FH_SORT_VALUES] + i * stride * j->size;
        fetch(r, stride == 1 ? to : (char *)&elements, positions, n);
        if (stride != 1)
            j->moves->scatter(to, &elements, &(fh_grid){1, n, 0, stride});
    }
}

static void sort_rows(void *shared, int64_t begin, int64_t end, int thread)
{
    const job *j = shared;
    _Alignas(64) uint64_t on_stack[2 * FH_SHORT_SORT];
    row r = {.job = j, .items = on_stack};
    if (j->room > FH_SHORT_SORT)
        r.items = (uint64_t *)fh_view_start(&j->view[FH_SORT_SCRATCH]) + 2 * j->room * thread;
    r.spare = r.items + j->room;
    for (int64_t number = begin; number < end; number++) {
        for (int v = FH_SORT_INDICES; v <= FH_SORT_IN; v++)
            r.start[v] = fh_view_in_memory(&j->view[v]) ? fh_view_row(&j->view[v], number) : NULL;
        if (j->length > 4 * (j->k + 16) || j->room < j->length) {
            select_first(&r);
        } else {
            fh_parallel(threads_for_items(j, j->length), j->length, admit_all, &r);
            sort_held(&r, j->length);
        }
        fh_parallel(threads_for_items(j, j->k), j->k, write_results, &r);
    }
}

/* Stores the elements at n rows' first k positions, or without `elements` the positions themselves. */
static void write_ranked(const job *j, int which, int64_t first, int64_t n,
                         uint8_t (*positions)[FH_LONGEST_RANKED], const char *elements)
{
    const fh_view *view = &j->view[which];
    const int size = fh_dtype_size(view->dtype);
    int64_t rows[FH_RANKED], chosen[FH_RANKED], values[FH_RANKED];
    fh_list_offsets(rows, &j->rows, view->stride, first, n);
    for (int64_t i = 0; i < j->k; i++) {
#pragma GCC unroll 4
        for (int64_t r = 0; r < n; r++)
            chosen[r] = elements ? (int64_t)positions[r][i] * FH_RANKED + r : positions[r][i];
        if (elements)
            j->moves->gather_at(values, elements, chosen, n);
        fh_cpu_moves(size)->scatter_at(fh_view_start(view) + i * stride_of(j, which) * size,
                                       elements ? values : chosen, rows, n);
    }
}

static void rank_rows(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const job *j = shared;
    const fh_view *in = &j->view[FH_SORT_IN];
    _Alignas(64) char elements[FH_LONGEST_RANKED * FH_RANKED * 8], keys[sizeof elements];
    uint8_t positions[FH_RANKED][FH_LONGEST_RANKED];
    memset(elements, 0, j->length * FH_RANKED * j->size);
    for (int64_t first = begin; first < end; first += FH_RANKED) {
        int64_t rows[FH_RANKED], n = FH_MIN(FH_RANKED, end - first);
        fh_list_offsets(rows, &j->rows, in->stride, first, n);
        for (int64_t i = 0; i < j->length; i++)
            j->moves->gather_at(elements + i * FH_RANKED * j->size,
                                fh_view_start(in) + i * stride_of(j, FH_SORT_IN) * j->size, rows, n);
        j->make_keys(j->length * FH_RANKED, keys, (const void *[]){elements});
        j->loops->rank(positions, keys, j->length, j->format.flip);
        write_ranked(j, FH_SORT_INDICES, first, n, positions, NULL);
        if (fh_view_in_memory(&j->view[FH_SORT_VALUES]))
            write_ranked(j, FH_SORT_VALUES, first, n, positions, elements);
    }
}

aclError fh_cpu_sort(const fh_plan *plan, const fh_step *step)
{
    (void)plan;
    const fh_sort_params *params = fh_step_params(step);
    const fh_view *in = &step->view[FH_SORT_IN];
    job j = {.view = step->view, .rows = in->shape, .size = fh_dtype_size(in->dtype), .threads = 1};
    j.length = in->shape.dim[--j.rows.rank];
    j.k = step->view[FH_SORT_INDICES].shape.dim[j.rows.rank];
    j.room = fh_sort_room(j.length, j.k);
    j.key_size = FH_MAX(j.size, 4);
    j.format.flip = params->descending ? UINT64_MAX >> (64 - 8 * j.key_size) : 0;
    j.format.position_bits = fh_bit_width(j.length - 1);
    j.format.dropped = FH_MAX(8 * j.key_size + j.format.position_bits - FH_ITEM_BITS, 0);
    j.make_keys = fh_cpu_loop(params->key);
    j.loops = fh_cpu_key_loops(j.size);
    j.moves = fh_cpu_moves(j.size);

    int64_t rows = fh_shape_count(&j.rows);
    int threads = fh_threads_for((double)rows * (0.4 * (double)j.length + 4 * (double)j.k));
    if (j.length <= FH_LONGEST_RANKED && rows > j.length / 2 + 4) {
        fh_parallel(threads, rows, rank_rows, &j);
        return ACL_SUCCESS;
    }
    int64_t at_once = j.room > FH_SHORT_SORT ? step->view[FH_SORT_SCRATCH].shape.dim[0] : rows;
    if (at_once == 1)
        j.threads = threads;
    fh_parallel((int)FH_MIN(threads, at_once), rows, sort_rows, &j);
    return ACL_SUCCESS;
}
