#include "plan/primitives/search.h"

#include "cuda/jit/job.h"
#include "plan/formula.h"

static const fh_cuda_family family = {"search", {"search"}, {0}, {0}};

aclError fh_cuda_search(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_view *views = step->view, *sorter = &views[FH_SEARCH_SORTER];
    int last = views->shape.rank - 1;
    const fh_route key = {1, {fh_kernel_for(FH_FORMULA_sort_key, views[FH_SEARCH_SORTED].dtype)}};
    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &views->shape);
    fh_cuda_add_operand(&job, &views[FH_SEARCH_OUT], NULL, last, 1);
    fh_cuda_add_input(&job, &views[FH_SEARCH_VALUES], &key, last, 1);
    fh_cuda_add_input(&job, &views[FH_SEARCH_SORTED], &key, last, 1);
    fh_cuda_add_input(&job, sorter, NULL, last, 1);
    job.arguments.count = fh_view_count(views);
    job.arguments.length = views[FH_SEARCH_SORTED].shape.dim[last];
    job.arguments.search.right = ((const fh_search_params *)fh_step_params(step))->right;
    job.recipe.wide |= job.arguments.length > INT32_MAX;
    if (fh_view_in_memory(sorter))
        FH_TRY(fh_cuda_add_check(&job, FH_CHECK_SORTER, sorter, job.arguments.length, NULL));
    return fh_cuda_launch(&job, 0, FH_CEIL_DIV(job.arguments.count, FH_CUDA_THREADS), FH_CUDA_THREADS);
}
