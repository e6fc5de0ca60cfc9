#include "plan/compose/retry.h"

#include "plan/formula.h"
#include "plan/primitives/branch.h"
#include "plan/primitives/find.h"
#include "plan/primitives/map.h"

fh_retry fh_retry_begin(fh_plan *plan, const fh_view *out)
{
    fh_view flag = fh_plan_temp(plan, ACL_BOOL, &(fh_shape){0});
    fh_find(plan, FH_FORMULA_is_not_finite, fh_widened(out->dtype), false, &flag, 1, &out);
    fh_view again = fh_plan_temp(plan, out->dtype, &out->shape);
    return (fh_retry){again, fh_branch_begin(plan, &flag)};
}

void fh_retry_end(fh_plan *plan, const fh_view *out, const fh_retry *retry)
{
    aclDataType dtype = out->dtype;
    fh_builder b;
    fh_build(&b, plan);
    fh_term first = fh_load(&b, out), again = fh_load(&b, &retry->again);
    fh_term better = FH_APPLY(&b, where, dtype, FH_APPLY(&b, eq, dtype, again, again), again, first);
    fh_store(&b, out, FH_APPLY(&b, where, dtype, FH_APPLY(&b, is_finite, dtype, first), first, better));
    fh_map_program(&b);
    fh_branch_end(plan, retry->start);
}
