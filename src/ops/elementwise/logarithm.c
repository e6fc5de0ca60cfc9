/* The one logarithm whose checks go beyond its row. */
#include "ops/core/declare.h"

static aclnnStatus plan_xlog1py(fh_call *call, const aclnnXlog1py_arguments *a)
{
    const fh_view *x = a->x, *y = a->y;
    FH_REQUIRE(call, y->dtype == x->dtype, "%s has dtype %s, but must have that of %s, %s", y->name,
               fh_dtype_name(y->dtype), x->name, fh_dtype_name(x->dtype));
    return fh_elementwise(call, FH_FORMULA_xlog1py, x->dtype, 2, (const fh_view *[]){x, y}, FH_SAME_DTYPE);
}

#include "ops/core/define.h"
