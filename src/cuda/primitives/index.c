#include "plan/primitives/index.h"

#include <stdlib.h>

#include "cuda/jit/job.h"
#include "plan/formula.h"

enum { PACK, MODE };
enum { CHECK, MOVE };
static const fh_cuda_family family = {"index", {"check", "move"}, {"PACK", "MODE"}, {0}};

enum { PLAIN, INDEXED, INDEX, VIEWS, UNROLL = 4 };

/* Where one index serves a whole dense row, the row moves in packs. */
static int choose_pack(const fh_view *views, int64_t stride)
{
    int last = views->shape.rank - 1, pack = fh_cuda_longest_pack(views, 1);
    bool fits = fh_view_count(views) > FH_CUDA_SMALL && views[INDEX].stride[last] == 0 &&
                stride % pack == 0 && views->shape.dim[last] % pack == 0 &&
                fh_cuda_packs(&views[PLAIN], last, pack) && fh_cuda_packs(&views[INDEXED], last, pack);
    return fits ? pack : 1;
}

static aclError run(fh_cuda_stream *stream, const fh_index_params *params, fh_view *views, bool checks)
{
    fh_view *indexed = &views[INDEXED];
    const fh_span all = fh_view_span(indexed), indices = fh_view_span(&views[INDEX]);
    int64_t extent = indexed->shape.dim[params->dim], stride = indexed->stride[params->dim];
    indexed->stride[params->dim] = 0;
    indexed->shape = views[PLAIN].shape;
    fh_views_sort(views, VIEWS);
    fh_views_merge(views, VIEWS);
    bool gathers = params->mode == FH_GATHER, adds = params->mode == FH_SCATTER_ADD;
    int last = views->shape.rank - 1, pack = adds ? 1 : choose_pack(views, stride);

    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &views->shape);
    fh_cuda_add_operand(&job, &views[!gathers], NULL, last, pack);
    fh_cuda_add_input(&job, &views[gathers], NULL, last, pack);
    fh_cuda_add_input(&job, &views[INDEX], NULL, last, 1);
    job.recipe.wide |= (all.high - all.low) / fh_dtype_size(indexed->dtype) > INT32_MAX;
    if (adds)
        fh_write_direct(&job.recipe.program, FH_FORMULA_add, indexed->dtype,
                        fh_kernel_for(FH_FORMULA_add, indexed->dtype));
    job.recipe.setting[PACK] = pack;
    job.recipe.setting[MODE] = params->mode;

    fh_cuda_arguments *arguments = &job.arguments;
    if (pack > 1)
        fh_cuda_set_axis(arguments->axis, views->shape.dim[last] / pack);
    arguments->count = fh_view_count(views) / pack;
    arguments->index.stride = extent > 1 ? stride : 0;
    arguments->table = views[INDEX].data + indices.low;
    arguments->length = (indices.high - indices.low) / (int64_t)sizeof(int64_t);
    if (checks) {
        FH_TRY(fh_cuda_add_check(&job, FH_CHECK_INDEX, &views[INDEX], extent, NULL));
        FH_TRY(fh_cuda_launch(&job, CHECK, FH_CEIL_DIV(arguments->length, FH_CUDA_THREADS), FH_CUDA_THREADS));
    }
    return fh_cuda_launch(&job, MOVE, FH_CEIL_DIV(arguments->count, FH_CUDA_THREADS * UNROLL),
                          FH_CUDA_THREADS);
}

aclError fh_cuda_index(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_index_params *params = fh_step_params(step);
    bool gathers = params->mode == FH_GATHER, adds = params->mode == FH_SCATTER_ADD;
    /* Atomic additions are of real numbers. */
    int parts = adds && fh_dtype_in(step->view->dtype, FH_COMPLEXES) ? 2 : 1;
    for (int part = 0; part < parts; part++) {
        fh_view views[VIEWS] = {step->view[!gathers], step->view[gathers], step->view[INDEX]};
        for (int v = PLAIN; v <= INDEXED; v++)
            views[v] = !adds ? fh_view_raw(&views[v]) : parts > 1 ? fh_view_part(&views[v], part) : views[v];
        FH_TRY(run(stream, params, views, part == 0));
    }
    return ACL_SUCCESS;
}
