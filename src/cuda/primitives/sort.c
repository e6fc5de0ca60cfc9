/* The sort primitive. Rows that fit in a tile take one launch. Longer ones are sorted a digit at a time or,
   if few elements are wanted, in rounds that keep the best of each tile. */
#include "plan/primitives/sort.h"

#include "cuda/jit/compiler.h"
#include "cuda/jit/job.h"
#include "plan/primitives/scan.h"

enum { ITEMS, KEY_BITS, DESCENDING };
enum { SORT, COUNT_DIGITS };
static const fh_cuda_family by_counting = {"sort", {"sort"}, {"ITEMS", "KEY_BITS", "DESCENDING"}, {0}};
static const fh_cuda_family by_tiles = {
    "sort", {"sort", "count_digits"}, {"ITEMS", "KEY_BITS", "DESCENDING"}, {0}};

enum { LONGEST_COUNTED = 128, DIGIT_BITS = 8 };

typedef struct sorter {
    fh_cuda_job job;
    int64_t rows, tile;
    char *buffers[2];
} sorter;

static aclError launch(sorter *s, int entry)
{
    fh_cuda_arguments *arguments = &s->job.arguments;
    arguments->sort.tiles = (int)FH_CEIL_DIV(arguments->length, s->tile);
    arguments->count = s->rows * arguments->sort.tiles;
    return fh_cuda_launch(&s->job, entry, arguments->count, FH_CUDA_THREADS);
}

/* Each pass reads what the one before wrote. */
static void turn_buffers(sorter *s, int pass, bool is_last)
{
    s->job.arguments.sort.from = s->job.arguments.sort.to;
    s->job.arguments.sort.to = is_last ? NULL : s->buffers[pass % 2];
}

static aclError allocate_buffers(sorter *s, int64_t entries, int key_size)
{
    s->job.arguments.tail = entries;
    for (int i = 0; i < 2; i++)
        FH_TRY(fh_cuda_scratch(s->job.stream, s->rows * entries * 2 * key_size, &s->buffers[i]));
    return ACL_SUCCESS;
}

static aclError sort_in_rounds(sorter *s)
{
    fh_cuda_arguments *arguments = &s->job.arguments;
    for (int round = 0;; round++) {
        bool is_last = arguments->length <= s->tile;
        turn_buffers(s, round, is_last);
        FH_TRY(launch(s, SORT));
        if (is_last)
            return ACL_SUCCESS;
        int64_t kept = arguments->sort.kept;
        arguments->length = arguments->length / s->tile * kept + FH_MIN(arguments->length % s->tile, kept);
    }
}

static aclError sort_by_digits(sorter *s)
{
    fh_cuda_arguments *arguments = &s->job.arguments;
    fh_view counts;
    FH_TRY(fh_cuda_temp(s->job.stream, ACL_INT32,
                        &(fh_shape){2, {s->rows, FH_CUDA_DIGITS * FH_CEIL_DIV(arguments->length, s->tile)}},
                        &counts));
    arguments->table = counts.data;
    for (int bit = 0, bits = s->job.recipe.setting[KEY_BITS]; bit < bits; bit += DIGIT_BITS) {
        arguments->sort.first_bit = bit;
        arguments->sort.end_bit = bit + DIGIT_BITS;
        turn_buffers(s, bit / DIGIT_BITS, bit + DIGIT_BITS == bits);
        FH_TRY(launch(s, COUNT_DIGITS));
        fh_plan plan = fh_cuda_subplan(s->job.stream);
        fh_scan(&plan, FH_SUM, &counts, NULL, &counts, 1);
        FH_TRY(fh_cuda_run_subplan(s->job.stream, &plan));
        FH_TRY(launch(s, SORT));
    }
    return ACL_SUCCESS;
}

aclError fh_cuda_sort(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_sort_params *params = fh_step_params(step);
    const fh_view *in = &step->view[FH_SORT_IN], *indices = &step->view[FH_SORT_INDICES];
    int last = in->shape.rank - 1, key_size = fh_dtype_size(fh_signatures[params->key].out);
    int64_t length = in->shape.dim[last], kept = indices->shape.dim[last];
    bool counted = length <= LONGEST_COUNTED;
    if (!counted && !fh_cuda_has_cub())
        return FH_NEEDS_HOST;
    int items = length <= 2 * FH_CUDA_THREADS ? 2 : length <= 8 * FH_CUDA_THREADS || key_size == 8 ? 8 : 16;

    sorter s = {.rows = fh_view_count(in) / length, .tile = items * FH_CUDA_THREADS};
    fh_cuda_job *job = &s.job;
    fh_cuda_begin(job, stream, counted ? &by_counting : &by_tiles, &in->shape);
    fh_cuda_add_operand(job, indices, NULL, last, 1);
    fh_cuda_add_operand(job, &step->view[FH_SORT_VALUES], NULL, last, 1);
    fh_cuda_add_operand(job, in, &(fh_route){1, {params->key}}, last, 1);
    job->recipe.cub = counted ? NULL : "block/block_radix_sort";
    job->recipe.setting[ITEMS] = counted ? 0 : items;
    job->recipe.setting[KEY_BITS] = job->arguments.sort.end_bit = fh_dtype_bits(in->dtype);
    job->recipe.setting[DESCENDING] = params->descending;
    job->arguments.length = length;
    job->arguments.sort.kept = (int)kept;
    if (counted) {
        job->arguments.count = fh_view_count(in);
        return fh_cuda_launch(job, SORT, FH_CEIL_DIV(job->arguments.count, FH_CUDA_THREADS), FH_CUDA_THREADS);
    }
    if (length <= s.tile)
        return launch(&s, SORT);
    bool few = kept <= s.tile / 4;
    FH_TRY(allocate_buffers(&s, few ? FH_CEIL_DIV(length, s.tile) * kept : length, key_size));
    return few ? sort_in_rounds(&s) : sort_by_digits(&s);
}
