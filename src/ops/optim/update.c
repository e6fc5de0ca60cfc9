/* The updates that optimisers make to every member of a list. Scalars are not rounded to 16 bits. */
#include "ops/core/declare.h"
#include "ops/core/scalar.h"
#include "plan/primitives/find.h"

static aclnnStatus update(fh_call *call, fh_formula formula, int count, const fh_view *const *inputs)
{
    aclDataType dtype;
    fh_shape shape;
    fh_view *out;
    FH_TRY(fh_common_dtype(call, count, inputs, 0, &dtype));
    FH_TRY(fh_common_shape(call, count, inputs, &shape));
    FH_TRY(fh_result(call, dtype, &shape, 0, &out));
    fh_map(call->plan, formula, fh_widened(dtype), out, count, inputs);
    return ACLNN_SUCCESS;
}

#define UPDATE(call, name, ...)                                                                   \
    update(call, FH_FORMULA_##name, sizeof((const fh_view *[]){__VA_ARGS__}) / sizeof(fh_view *), \
           (const fh_view *[]){__VA_ARGS__})

static aclnnStatus plan_add_scalar(fh_call *call, const aclnnForeachAddScalarV2_arguments *a)
{
    return UPDATE(call, add, a->x, a->scalar);
}

/* The usual alpha of 1 must not make integers floats, whatever its own dtype. */
static aclnnStatus plan_add_list(fh_call *call, const aclnnForeachAddListV2_arguments *a)
{
    return fh_scalar_is(a->alpha, 1) ? UPDATE(call, add, a->x1, a->x2)
                                     : UPDATE(call, fma, a->x2, a->alpha, a->x1);
}

static aclnnStatus plan_addcmul(fh_call *call, const aclnnForeachAddcmulScalarV2_arguments *a)
{
    return UPDATE(call, addcmul, a->x1, a->x2, a->x3, a->scalar);
}

static aclnnStatus plan_unscale(fh_call *call, const aclnnForeachNonFiniteCheckAndUnscale_arguments *a)
{
    const fh_view *g = a->scaledGrads;
    aclDataType real = fh_widened(g->dtype);
    fh_view found = fh_plan_temp(call->plan, ACL_BOOL, &(fh_shape){0}), one = fh_view_real(1);
    fh_find(call->plan, FH_FORMULA_is_not_finite, real, false, &found, 1, &g);
    FH_MAP(call->plan, where, a->foundInf->dtype, a->foundInf, &found, &one, a->foundInf);
    FH_MAP(call->plan, mul, real, g, g, a->invScale);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
