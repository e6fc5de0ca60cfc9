#include "plan/primitives/distance.h"

#include "cuda/jit/job.h"

enum { METRIC, CONDENSED, ROWS };
static const fh_cuda_family family = {"distance", {"distance"}, {"METRIC", "CONDENSED", "ROWS"}, {0}};

enum { ROWS_AT_ONCE = 8 };

_Static_assert((int)FH_PANEL == FH_CUDA_WARP, "a warp takes a panel");

aclError fh_cuda_distance(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_distance_params *params = fh_step_params(step);
    const int64_t *size = step->view[FH_DISTANCE_FIRST].shape.dim;
    const fh_shape items = {
        3, {size[0], FH_CEIL_DIV(size[1], ROWS_AT_ONCE), step->view[FH_DISTANCE_SECOND].shape.dim[1]}};
    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &items);
    for (int v = 0; v <= FH_DISTANCE_SECOND; v++)
        fh_cuda_add_operand(&job, (fh_view[]){fh_cuda_as_vector(&step->view[v])}, NULL, 0, 1);
    job.recipe.setting[METRIC] = params->metric;
    job.recipe.setting[CONDENSED] = params->condensed;
    job.recipe.setting[ROWS] = ROWS_AT_ONCE;
    job.arguments.count = fh_shape_count(&items);
    job.arguments.length = size[2];
    job.arguments.distance.p = size[1];
    job.arguments.distance.q = params->condensed ? size[1] : step->view->shape.dim[2];
    return fh_cuda_launch(&job, 0, FH_CEIL_DIV(job.arguments.count, FH_CUDA_THREADS / FH_PANEL),
                          FH_CUDA_THREADS);
}
