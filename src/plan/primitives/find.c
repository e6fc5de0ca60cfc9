#include "plan/primitives/find.h"

#include "plan/formula.h"
#include "plan/primitive.h"

static void add_step(fh_plan *plan, int formula, aclDataType compute, fh_find_params params,
                     const fh_view *out, int count, const fh_view *const *inputs)
{
    if (fh_view_count(inputs[0]) == 0) {
        fh_view nowhere = fh_view_integer(params.invert);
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
    fh_map_prepare(plan, &params.map, formula, compute, ACL_BOOL, count, inputs);
    fh_plan_add(plan, FH_PRIMITIVE_find, 1, count, views, &params, sizeof params);
}

void fh_find(fh_plan *plan, int formula, aclDataType compute, bool invert, const fh_view *out, int count,
             const fh_view *const *inputs)
{
    add_step(plan, formula, compute, (fh_find_params){.invert = invert}, out, count, inputs);
}

void fh_fail_if(fh_plan *plan, int formula, aclDataType compute, int count, const fh_view *const *inputs,
                const char *failure)
{
    fh_view found = fh_plan_temp(plan, ACL_BOOL, &(fh_shape){0});
    add_step(plan, formula, compute, (fh_find_params){.failure = failure}, &found, count, inputs);
}

void fh_fail_unless_within(fh_plan *plan, const fh_view *values, const fh_view *least, int64_t greatest,
                           const char *failure)
{
    fh_view most = fh_view_integer(greatest);
    fh_fail_if(plan, FH_FORMULA_is_outside, ACL_INT64, 3, (const fh_view *[]){values, least, &most}, failure);
}
