/* A job: a kernel's recipe and arguments, as a primitive puts them together from a step's views. */
#pragma once

#include "base/macros.h"
#include "cuda/device/run.h"
#include "cuda/jit/recipe.h"
#include "plan/primitives/map.h"

enum {
    FH_CUDA_PACK_BYTES = 16,
    FH_CUDA_SMALL = 1 << 16, /* up to so many elements, a launch takes longer than any way of moving them */
    FH_CUDA_CROWD = 1 << 18, /* threads that fill a large GPU. It is fixed, so sums are the same on all */
};

typedef struct fh_cuda_job {
    fh_cuda_stream *stream;
    fh_cuda_recipe recipe;
    fh_cuda_arguments arguments;
} fh_cuda_job;

/* The dimensions of `shape` become the axes, last first. */
void fh_cuda_begin(fh_cuda_job *job, fh_cuda_stream *stream, const fh_cuda_family *family,
                   const fh_shape *shape);
void fh_cuda_set_axis(fh_cuda_axis *axis, int64_t size);

/* Appends an operand, of which threads take `pack` elements at a time along dimension `dim`. The route may be
   NULL. The second casts a scalar at once, so that its own dtype makes no new module. */
void fh_cuda_add_operand(fh_cuda_job *job, const fh_view *view, const fh_route *route, int dim, int pack);
void fh_cuda_add_input(fh_cuda_job *job, const fh_view *view, const fh_route *route, int dim, int pack);

/* Sets the program, and appends its inputs, each with packs along its own dimension. */
aclError fh_cuda_set_program(fh_cuda_job *job, const fh_program *program, const fh_view *inputs,
                             const int *dims, int pack);

/* The `dims` for inputs that all have one. */
#define FH_CUDA_ALONG(dim) ((const int[]){[0 ... FH_PROGRAM_INPUTS - 1] = (dim)})

/* Whether packs of so many elements along that dimension are aligned, unbroken memory. */
bool fh_cuda_packs(const fh_view *view, int dim, int pack);

/* The longest pack in which none of these views needs more than one access; 1 if one has 4-bit elements. */
int fh_cuda_longest_pack(const fh_view *views, int count);

/* A contiguous view with one dimension. */
fh_view fh_cuda_as_vector(const fh_view *view);

/* The next launch may fail the task. `bound` and `text` are for the message. */
aclError fh_cuda_add_check(fh_cuda_job *job, int kind, const fh_view *view, int64_t bound, const char *text);

/* Kernels loop over the grid, so `blocks` is only an upper limit. The grid's height is arguments.parts. */
aclError fh_cuda_launch(fh_cuda_job *job, int entry, int64_t blocks, int threads);

/* The least power of two that is at least n, or `most` if that is less. */
static inline int fh_cuda_power_of_two(int64_t n, int most)
{
    int power = 1;
    while (power < n && power < most)
        power *= 2;
    return power;
}
