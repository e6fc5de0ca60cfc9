#include "plan/primitives/find.h"

#include "plan/formula.h"
#include "plan/primitive.h"

static void add_step(fh_plan *plan, int formula, aclDataType compute, bool invert, const char *failure,
                     const fh_view *out, int count, const fh_view *const *inputs)
{
    if (fh_view_count(inputs[0]) == 0) {
        fh_view nowhere = fh_view_integer(invert);
        fh_copy(plan, out, &nowhere);
        return;
    }
    fh_view expanded[FH_MAX_INPUTS];
    const fh_view *views[1 + FH_MAX_INPUTS] = {out};
    for (int i = 0; i < count; i++) {
        expanded[i] = fh_view_expand(inputs[i], &inputs[0]->shape);
        views[1 + i] = &expanded[i];
    }
    fh_views_sort(expanded, count);
    fh_views_merge(expanded, count);
    fh_builder builder;
    fh_build(&builder, plan);
    fh_yield(&builder, fh_apply_to_views(&builder, formula, compute, count, inputs), ACL_BOOL);
    fh_find_params params;
    params.invert = invert;
    params.failure = failure;
    fh_add_with_program(&builder, FH_PRIMITIVE_find, 1, count, views, &params,
                        offsetof(fh_find_params, predicate));
}

void fh_find(fh_plan *plan, int formula, aclDataType compute, bool invert, const fh_view *out, int count,
             const fh_view *const *inputs)
{
    add_step(plan, formula, compute, invert, NULL, out, count, inputs);
}

void fh_fail_if(fh_plan *plan, int formula, aclDataType compute, int count, const fh_view *const *inputs,
                const char *failure)
{
    fh_view found = fh_plan_temp(plan, ACL_BOOL, &(fh_shape){0});
    add_step(plan, formula, compute, false, failure, &found, count, inputs);
}

void fh_fail_unless_within(fh_plan *plan, const fh_view *values, const fh_view *least, int64_t greatest,
                           const char *failure)
{
    fh_view most = fh_view_integer(greatest);
    fh_fail_if(plan, FH_FORMULA_is_outside, ACL_INT64, 3, (const fh_view *[]){values, least, &most}, failure);
}
