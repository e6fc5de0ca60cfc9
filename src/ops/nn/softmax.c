/* The logarithm of softmax, and the gradients of both. */
#include "ops/core/declare.h"
#include "plan/compose/statistics.h"

static aclnnStatus plan_log_softmax(fh_call *call, const aclnnLogSoftmax_arguments *a)
{
    const fh_view *self = a->self;
    fh_view *out, peaks, sums;
    int dim;
    FH_TRY(fh_dim(call, "dim", a->dim, self->shape.rank, &dim));
    FH_TRY(fh_result(call, self->dtype, &self->shape, 0, &out));
    if (fh_view_count(out) == 0)
        return ACLNN_SUCCESS;
    fh_sum_exponentials(call->plan, self, 1U << dim, &peaks, &sums);
    /* peak - peak makes the whole row NaN unless its maximum is finite. */
    aclDataType real = sums.dtype;
    fh_builder b;
    fh_build(&b, call->plan);
    fh_term peak = fh_load(&b, &peaks), logarithm = FH_APPLY(&b, log, real, fh_load(&b, &sums));
    fh_store(&b, &sums, FH_APPLY(&b, add, real, logarithm, FH_APPLY(&b, sub, real, peak, peak)));
    fh_map_program(&b);
    FH_MAP(call->plan, log_softmax, real, out, self, &peaks, &sums);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_softmax_backward(fh_call *call, bool of_log, const fh_view *g, const fh_view *y,
                                         int64_t along)
{
    aclDataType dtype = fh_promote(g->dtype, y->dtype), real = fh_widened(dtype);
    fh_view *out;
    int dim;
    FH_TRY(fh_dim(call, "dim", along, g->shape.rank, &dim));
    FH_TRY(fh_require_shape(call, y, &g->shape));
    FH_TRY(fh_result(call, dtype, &g->shape, 0, &out));
    if (fh_view_count(out) == 0)
        return ACLNN_SUCCESS;
    fh_shape shape = fh_reduced_shape(&g->shape, 1U << dim, true);
    fh_view sums = fh_plan_temp(call->plan, real, &shape);
    if (of_log) {
        fh_reduce(call->plan, FH_SUM, real, &sums, g, 1U << dim);
        FH_MAP(call->plan, log_softmax_backward, real, out, g, y, &sums);
    } else {
        fh_reduce_as(call->plan,
                     &(fh_reduction){FH_SUM, real, 1U << dim, &sums, {g, y}, .formula = FH_FORMULA_mul});
        FH_MAP(call->plan, weighted_difference, real, out, &sums, g, y);
    }
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
