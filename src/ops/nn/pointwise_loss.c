/* Losses that are a formula of each prediction and its target, and their gradients. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "plan/compose/statistics.h"

enum { NONE, MEAN, SUM };

/* The inputs begin with the prediction and the target, and end at the first NULL. */
typedef struct loss {
    fh_formula formula;
    int64_t reduction;
    const fh_view *in[FH_MAX_REDUCE_INPUTS];
} loss;

#define LOSS(name, ...) (&(loss){FH_FORMULA_##name, a->reduction, {a->self, a->target, __VA_ARGS__}})

#define NUMBER(value) ((const fh_view[]){fh_view_real(value)})
#define OR_ONE(weight) ((weight) ? (weight) : NUMBER(1))

static aclnnStatus read_loss(const fh_call *call, const loss *l, int *count, aclDataType *dtype,
                             fh_shape *shape)
{
    *count = 2;
    while (*count < FH_MAX_REDUCE_INPUTS && l->in[*count])
        ++*count;
    FH_TRY(fh_common_dtype(call, 2, l->in, FH_TO_FLOAT, dtype));
    FH_TRY(fh_common_shape(call, *count, l->in, shape));
    FH_REQUIRE(call, fh_shape_valid(shape),
               "self and target broadcast to %s, over the limit of 2^48 elements", fh_shape_text(shape).text);
    FH_REQUIRE(call, l->reduction >= NONE && l->reduction <= SUM,
               "reduction is %" PRId64 "; accepted: 0 (none), 1 (mean), 2 (sum)", l->reduction);
    return ACLNN_SUCCESS;
}

/* The terms of a total are formed in f64, so that none overflows or underflows unless the result does. */
static aclnnStatus plan_loss(fh_call *call, const loss *l)
{
    int count;
    aclDataType dtype;
    fh_shape shape;
    fh_view *out;
    FH_TRY(read_loss(call, l, &count, &dtype, &shape));
    if (l->reduction == NONE) {
        FH_TRY(fh_result(call, dtype, &shape, 0, &out));
        fh_map(call->plan, l->formula, fh_widened(dtype), out, count, l->in);
        return ACLNN_SUCCESS;
    }
    FH_TRY(fh_result(call, dtype, &(fh_shape){0}, FH_SAME_COUNT, &out));
    fh_view self = fh_view_expand(l->in[0], &shape);
    fh_reduction r = {
        FH_SUM, ACL_DOUBLE, FH_ALL_DIMS, out, {&self, l->in[1], l->in[2], l->in[3]}, .formula = l->formula};
    if (l->reduction == MEAN)
        fh_divide_by_length(&r);
    fh_reduce_as(call->plan, &r);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_loss_backward(fh_call *call, const fh_view *gradient, const loss *l)
{
    int count;
    aclDataType dtype;
    fh_shape shape;
    fh_view *out, g = *gradient;
    FH_TRY(read_loss(call, l, &count, &dtype, &shape));
    FH_TRY(fh_result(call, dtype, &shape, 0, &out));
    if (fh_view_count(&g) == 1)
        g.shape.rank = 0;
    FH_TRY(fh_require_broadcast(call, &g, out));
    aclDataType real = fh_widened(dtype);
    if (l->reduction == MEAN) {
        fh_view total = g, terms = fh_view_real((double)fh_shape_count(&shape));
        g = fh_plan_temp(call->plan, real, &total.shape);
        FH_MAP(call->plan, div, ACL_DOUBLE, &g, &total, &terms);
    }
    const fh_view *inputs[FH_MAX_INPUTS] = {l->in[0], l->in[1], l->in[2], l->in[3]};
    inputs[count] = &g;
    fh_map(call->plan, l->formula, real, out, count + 1, inputs);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_kl_div_backward(fh_call *call, const aclnnKlDivBackward_arguments *a)
{
    return plan_loss_backward(call, a->gradOutput,
                              a->logTarget ? LOSS(divergence_of_logs_backward, NULL)
                                           : LOSS(divergence_backward, NULL));
}

#include "ops/core/define.h"
