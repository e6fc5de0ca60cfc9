#include "plan/primitives/histogram.h"

#include "cuda/jit/job.h"

enum { RANGED, LOCAL };
static const fh_cuda_family family = {"histogram", {"histogram"}, {"RANGED", "LOCAL"}, {0}};

enum { LOCAL_BINS = 4096, ELEMENTS_PER_BLOCK = 16 * FH_CUDA_THREADS };

aclError fh_cuda_histogram(fh_cuda_stream *stream, const fh_step *step)
{
    /* Atomic additions would not keep the order of the weights. */
    if (fh_view_in_memory(&step->view[FH_HISTOGRAM_WEIGHTS]))
        return FH_NEEDS_HOST;
    const fh_view *totals = step->view, *range = &step->view[FH_HISTOGRAM_RANGE];
    fh_view in = fh_cuda_as_vector(&step->view[FH_HISTOGRAM_IN]);
    int64_t bins = totals->shape.dim[1] - 1, count = fh_view_count(&in);
    bool ranged = fh_view_in_memory(range);
    FH_TRY(FH_CU(cuMemsetD8Async, (CUdeviceptr)fh_view_start(totals), 0, (bins + 1) * sizeof(double),
                 stream->handle));

    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &in.shape);
    fh_cuda_add_input(&job, &in, &((const fh_histogram_params *)fh_step_params(step))->from_in, 0, 1);
    job.recipe.setting[RANGED] = ranged;
    job.recipe.setting[LOCAL] = bins <= LOCAL_BINS ? LOCAL_BINS : 0;
    job.arguments.count = count;
    job.arguments.length = bins;
    job.arguments.scratch = fh_view_start(totals);
    job.arguments.table = ranged ? fh_view_start(range) : NULL;
    FH_TRY(fh_cuda_add_check(&job, ranged ? FH_CHECK_RANGE : FH_CHECK_BINS, &in, bins, NULL));
    int64_t blocks = FH_MIN(count / ELEMENTS_PER_BLOCK + 1, FH_CUDA_CROWD / FH_CUDA_THREADS);
    return fh_cuda_launch(&job, 0, blocks, FH_CUDA_THREADS);
}
