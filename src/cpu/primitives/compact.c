/* The compact primitive: count each block, add up the counts, then move each block to its place. */
#include "plan/primitives/compact.h"

#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/walk/move.h"

enum { OUT, NUMBER, STARTS, VALUES, MASK };

static int64_t block_length(const fh_step *step, int64_t block)
{
    return FH_MIN(FH_COMPACT_BLOCK, fh_view_count(&step->view[MASK]) - block * FH_COMPACT_BLOCK);
}

static void count_blocks(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const fh_step *step = shared;
    for (int64_t block = begin; block < end; block++) {
        const char *mask = fh_view_start(&step->view[MASK]) + block * FH_COMPACT_BLOCK;
        int64_t length = block_length(step, block);
        uint16_t set = 0;
#pragma omp simd reduction(+ : set)
        for (int64_t i = 0; i < length; i++)
            set += mask[i] != 0;
        ((int64_t *)fh_view_start(&step->view[STARTS]))[block] = set;
    }
}

static void move_blocks(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const fh_step *step = shared;
    const fh_view *out = &step->view[OUT];
    int size = fh_dtype_size(out->dtype);
    const fh_moves *moves = fh_cpu_moves(size);
    int64_t chosen[FH_COMPACT_BLOCK];
    fh_value buffer[FH_COMPACT_BLOCK];
    for (int64_t block = begin; block < end; block++) {
        const char *mask = fh_view_start(&step->view[MASK]) + block * FH_COMPACT_BLOCK;
        int64_t length = block_length(step, block), set = 0;
        /* No branch: the next position overwrites one that is not chosen. */
#pragma GCC unroll 8
        for (int64_t i = 0; i < length; i++) {
            chosen[set] = i;
            set += mask[i] != 0;
        }
        int64_t start = ((const int64_t *)fh_view_start(&step->view[STARTS]))[block];
        moves->gather_at(buffer, fh_view_start(&step->view[VALUES]) + block * FH_COMPACT_BLOCK * size, chosen,
                         set);
        moves->scatter(fh_view_start(out) + start * out->stride[0] * size, buffer,
                       &(fh_grid){1, set, 0, out->stride[0]});
    }
}

aclError fh_cpu_compact(const fh_plan *plan, const fh_step *step)
{
    (void)plan;
    int64_t blocks = fh_view_count(&step->view[STARTS]), total = 0;
    int64_t *starts = (int64_t *)fh_view_start(&step->view[STARTS]);
    int threads = fh_threads_for(0.5 * (double)fh_view_count(&step->view[MASK]));
    fh_parallel(threads, blocks, count_blocks, (void *)step);
    for (int64_t block = 0; block < blocks; block++) {
        int64_t set = starts[block];
        starts[block] = total;
        total += set;
    }
    fh_parallel(threads, blocks, move_blocks, (void *)step);
    *(int64_t *)fh_view_start(&step->view[NUMBER]) = total;
    return ACL_SUCCESS;
}
