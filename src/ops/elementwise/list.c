/* The element-wise sum, maximum or minimum of a list of tensors. */
#include "ops/core/declare.h"

static aclnnStatus infer_shape(const fh_call *call, fh_list list, fh_shape *shape)
{
    FH_REQUIRE(call, list.count > 0, "tensors is empty; it must have at least one member");
    fh_view sofar = list.members[0];
    for (int64_t i = 1; i < list.count; i++) {
        const fh_view *next = &list.members[i];
        FH_REQUIRE(call, next->dtype == sofar.dtype,
                   "tensors has members of dtypes %s and %s; they must have one", fh_dtype_name(sofar.dtype),
                   fh_dtype_name(next->dtype));
        FH_TRY(fh_common_shape(call, 2, (const fh_view *[]){&sofar, next}, shape));
        sofar.shape = *shape;
    }
    *shape = sofar.shape;
    return ACLNN_SUCCESS;
}

/* Combines from 1 to FH_MAX_INPUTS views. The formulas of five are filled up with something that changes
   nothing. */
static void combine(fh_plan *plan, fh_formula of_two, aclDataType compute, const fh_view *out, int count,
                    const fh_view **inputs)
{
    if (count == 1) {
        fh_copy(plan, out, inputs[0]);
        return;
    }
    if (count == 2) {
        fh_map(plan, of_two, compute, out, 2, inputs);
        return;
    }
    fh_view zero = fh_view_real(-0.0);
    for (int i = count; i < FH_MAX_INPUTS; i++)
        inputs[i] = of_two == FH_FORMULA_add ? &zero : inputs[0];
    fh_formula of_five = of_two == FH_FORMULA_add       ? FH_FORMULA_add5
                         : of_two == FH_FORMULA_maximum ? FH_FORMULA_maximum5
                                                        : FH_FORMULA_minimum5;
    fh_map(plan, of_five, compute, out, FH_MAX_INPUTS, inputs);
}

static aclnnStatus plan_list(fh_call *call, fh_list list, fh_formula of_two)
{
    fh_shape shape;
    fh_view *out;
    FH_TRY(infer_shape(call, list, &shape));
    FH_TRY(fh_result_like(call, list.members, &shape, &out));

    /* A long list takes several passes. Between them the output holds the result so far, unless that would
       round. */
    fh_view partial = *out;
    if (list.count > FH_MAX_INPUTS && of_two == FH_FORMULA_add)
        partial = fh_accumulator(call->plan, out);
    for (int64_t next = 0; next < list.count;) {
        const fh_view *inputs[FH_MAX_INPUTS] = {&partial};
        int count = next > 0;
        while (count < FH_MAX_INPUTS && next < list.count)
            inputs[count++] = &list.members[next++];
        combine(call->plan, of_two, partial.dtype, next < list.count ? &partial : out, count, inputs);
    }
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
