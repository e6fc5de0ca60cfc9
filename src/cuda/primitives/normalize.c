#include "plan/primitives/normalize.h"

#include "cuda/jit/job.h"

enum { PACK, HELD, THREADS, NORMALIZER, REPEATS };
static const fh_cuda_family family = {
    "normalize", {"normalize"}, {"PACK", "HELD", "THREADS", "NORMALIZER", "REPEATS"}, {"REAL"}};

enum { HELD_PACKS = 4, MOST_THREADS = 1024 };

aclError fh_cuda_normalize(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_normalize_params *params = fh_step_params(step);
    const fh_view *views = step->view, *in = &views[FH_NORMALIZE_IN];
    int last = in->shape.rank - 1, pack = fh_cuda_longest_pack(in, 1);
    int64_t length = in->shape.dim[last];
    bool repeats = params->repeat > 1;
    if (length % pack || (repeats && params->repeat % pack) || !fh_cuda_packs(in, last, pack) ||
        !fh_cuda_packs(views, last, pack))
        pack = 1;
    aclDataType real = fh_widened(in->dtype);
    fh_route from_in = {0}, to_out = {0};
    fh_route_extend(&from_in, in->dtype, real);
    fh_route_extend(&to_out, real, in->dtype);

    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &in->shape);
    fh_cuda_add_operand(&job, &views[FH_NORMALIZE_OUT], &to_out, last, pack);
    fh_cuda_add_operand(&job, &views[FH_NORMALIZE_MEAN], &params->to_mean, last, 1);
    fh_cuda_add_operand(&job, &views[FH_NORMALIZE_RSTD], &params->to_rstd, last, 1);
    fh_cuda_add_input(&job, in, &from_in, last, pack);
    for (int v = FH_NORMALIZE_WEIGHT; v <= FH_NORMALIZE_BIAS; v++) {
        fh_cuda_add_input(&job, &views[v], NULL, last, pack);
        if (repeats && fh_view_in_memory(&views[v]))
            job.recipe.operand[v].access = FH_REPEATED;
    }

    fh_cuda_arguments *arguments = &job.arguments;
    arguments->count = fh_view_count(in) / length;
    arguments->length = length / pack;
    arguments->lanes = fh_cuda_power_of_two(FH_CEIL_DIV(arguments->length, HELD_PACKS), MOST_THREADS);
    arguments->normalize.epsilon = params->epsilon;
    fh_cuda_set_axis(&arguments->normalize.repeat, params->repeat);
    int threads = arguments->lanes > FH_CUDA_THREADS ? MOST_THREADS : FH_CUDA_THREADS;
    job.recipe.word[0] = fh_cuda_type_name(real);
    job.recipe.setting[PACK] = pack;
    job.recipe.setting[HELD] = threads == FH_CUDA_THREADS ? HELD_PACKS : 0;
    job.recipe.setting[THREADS] = threads;
    job.recipe.setting[NORMALIZER] = params->normalizer;
    job.recipe.setting[REPEATS] = repeats;
    return fh_cuda_launch(&job, 0, FH_CEIL_DIV(arguments->count, threads / arguments->lanes), threads);
}
