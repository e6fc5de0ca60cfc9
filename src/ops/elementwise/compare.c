/* The comparisons that are more than a formula of their inputs. */
#include "ops/core/declare.h"
#include "plan/primitives/find.h"

static aclnnStatus plan_equal(fh_call *call, const aclnnEqual_arguments *a)
{
    const fh_view *inputs[] = {a->self, a->other};
    aclDataType compute;
    fh_view *out;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    FH_TRY(fh_result(call, ACL_BOOL, &(fh_shape){1, {1}}, FH_SAME_COUNT, &out));
    if (fh_shape_equal(&inputs[0]->shape, &inputs[1]->shape)) {
        fh_find(call->plan, FH_FORMULA_ne, compute, true, out, 2, inputs);
    } else {
        fh_view no = fh_view_integer(0);
        fh_copy(call->plan, out, &no);
    }
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_is_close(fh_call *call, const aclnnIsClose_arguments *a)
{
    const fh_view *inputs[] = {a->self, a->other};
    fh_view relative = fh_view_real(a->rtol), absolute = fh_view_real(a->atol);
    fh_view equal_nan = fh_view_integer(a->equalNan);
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    if (fh_dtype_kind(compute) < FH_KIND_FLOAT)
        compute = ACL_DOUBLE;
    return FH_ELEMENTWISE(call, FH_FORMULA_is_close, compute, inputs[0], inputs[1], &relative, &absolute,
                          &equal_nan);
}

/* Whether a scalar is among the elements of a tensor. */
static aclnnStatus plan_contains(fh_call *call, const aclnnIsInScalarTensor_arguments *a)
{
    const fh_view *inputs[] = {a->testElements, a->element};
    aclDataType compute;
    fh_view *out;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    FH_TRY(fh_result(call, ACL_BOOL, &(fh_shape){0}, FH_SAME_COUNT, &out));
    fh_find(call->plan, FH_FORMULA_eq, compute, a->invert, out, 2, inputs);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_is_in_scalar(fh_call *call, const aclnnIsInTensorScalar_arguments *a)
{
    return fh_map_inputs(call, a->invert ? FH_FORMULA_ne : FH_FORMULA_eq, 0);
}

#include "ops/core/define.h"
