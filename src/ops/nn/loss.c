/* Loss functions. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "plan/compose/statistics.h"

static aclnnStatus plan_kl_div(fh_call *call, const aclnnKlDiv_arguments *a)
{
    enum { NONE, MEAN, SUM, BATCH_MEAN };
    const fh_view *inputs[] = {a->self, a->target};
    int64_t mode = a->reduction;
    FH_REQUIRE(call, mode >= NONE && mode <= BATCH_MEAN,
               "reduction is %" PRId64 "; accepted: 0 (none), 1 (mean), 2 (sum), 3 (batch mean)", mode);
    fh_formula term = a->logTarget ? FH_FORMULA_divergence_of_logs : FH_FORMULA_divergence;
    aclDataType dtype;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &dtype));
    if (mode == NONE)
        return fh_elementwise(call, term, dtype, 2, inputs, 0);

    fh_shape shape;
    fh_view *out;
    FH_TRY(fh_common_shape(call, 2, inputs, &shape));
    FH_TRY(fh_result(call, dtype, &(fh_shape){0}, FH_SAME_COUNT, &out));
    fh_view log_q = fh_view_expand(inputs[0], &shape);
    fh_reduction r = {FH_SUM, fh_widened(dtype), FH_ALL_DIMS, out, {&log_q, inputs[1]}, .formula = term};
    r.divides = mode == MEAN || (mode == BATCH_MEAN && inputs[0]->shape.rank > 0);
    r.divisor = (double)(mode == MEAN ? fh_shape_count(&shape) : r.divides ? inputs[0]->shape.dim[0] : 1);
    fh_reduce_as(call->plan, &r);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_softmax_cross_entropy(fh_call *call,
                                              const aclnnSoftmaxCrossEntropyWithLogits_arguments *a)
{
    const fh_view *features = a->features, *labels = a->labels;
    fh_view *loss, *backprop;
    FH_TRY(fh_require_rank(call, features, 2, 2));
    FH_TRY(fh_require_shape(call, labels, &features->shape));
    FH_TRY(fh_result_in(call, a->loss, features->dtype, &(fh_shape){1, {features->shape.dim[0]}},
                        FH_SAME_COUNT, &loss));
    FH_TRY(fh_result_in(call, a->backprop, features->dtype, &features->shape, 0, &backprop));

    fh_shape shape = fh_reduced_shape(&features->shape, 2, true);
    fh_view excess = fh_plan_temp(call->plan, fh_statistics_dtype(features), &shape);
    fh_view peaks = fh_reduce_exponentials(
        call->plan,
        (fh_reduction){.dims = 2, .out = &excess, .in = {features}, .finish = FH_FINISH_LESS_ONE});
    fh_view logs = fh_plan_temp(call->plan, excess.dtype, &shape);
    FH_MAP(call->plan, log1p, excess.dtype, &logs, &excess);
    fh_reduce_as(call->plan, &(fh_reduction){FH_SUM,
                                             excess.dtype,
                                             2,
                                             loss,
                                             {features, &peaks, &logs, labels},
                                             .formula = FH_FORMULA_cross_entropy});
    FH_MAP(call->plan, softmax_less, excess.dtype, backprop, features, &peaks, &excess, labels);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
