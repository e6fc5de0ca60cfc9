/* Element-wise operators on every member of a list. */
#include "ops/core/declare.h"

/* The factor is not rounded to 16 bits. */
static aclnnStatus plan_scaled(fh_call *call, const aclnnForeachMulScalar_arguments *a)
{
    fh_view *out;
    FH_REQUIRE(call, fh_can_cast(a->scalar->dtype, a->x->dtype),
               "scalar has dtype %s, which does not fit %s, the dtype of x", fh_dtype_name(a->scalar->dtype),
               fh_dtype_name(a->x->dtype));
    FH_TRY(fh_result(call, a->x->dtype, &a->x->shape, 0, &out));
    FH_MAP(call->plan, mul, fh_widened(a->x->dtype), out, a->x, a->scalar);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
