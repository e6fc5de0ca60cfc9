#include "plan/primitives/compact.h"

#include "cuda/jit/job.h"
#include "plan/primitives/scan.h"

enum { COUNT, MOVE };
static const fh_cuda_family family = {"compact", {"count", "move"}, {0}, {0}};

enum { OUT, NUMBER, TOTALS, VALUES, MASK };

aclError fh_cuda_compact(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_view *totals = &step->view[TOTALS];
    int64_t blocks = fh_view_count(totals);
    if (!blocks)
        return fh_cuda_copy(stream, &step->view[NUMBER], (fh_view[]){fh_view_integer(0)});
    fh_view out = fh_view_raw(&step->view[OUT]), values = fh_cuda_as_vector(&step->view[VALUES]);
    fh_view mask = fh_cuda_as_vector(&step->view[MASK]);
    values = fh_view_raw(&values);
    mask = fh_view_raw(&mask);

    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &mask.shape);
    fh_cuda_add_operand(&job, &out, NULL, 0, 1);
    fh_cuda_add_operand(&job, totals, NULL, 0, 1);
    fh_cuda_add_input(&job, &values, NULL, 0, 1);
    fh_cuda_add_input(&job, &mask, NULL, 0, 1);
    job.arguments.count = blocks;
    job.arguments.length = fh_view_count(&mask);
    FH_TRY(fh_cuda_launch(&job, COUNT, blocks, FH_CUDA_THREADS));

    fh_plan plan = fh_cuda_subplan(stream);
    fh_view last = fh_view_select(totals, 0, blocks - 1);
    fh_scan(&plan, FH_SUM, totals, NULL, totals, 0);
    fh_copy(&plan, &step->view[NUMBER], &last);
    FH_TRY(fh_cuda_run_subplan(stream, &plan));
    return fh_cuda_launch(&job, MOVE, blocks, FH_CUDA_THREADS);
}
