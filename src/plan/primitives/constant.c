#include "plan/primitives/constant.h"

#include "plan/primitive.h"

void *fh_constant(fh_plan *plan, aclDataType dtype, int64_t count, fh_view *out)
{
    *out = fh_plan_temp(plan, dtype, &(fh_shape){1, {count}});
    fh_step *step =
        fh_plan_add(plan, FH_PRIMITIVE_constant, 1, 0, (const fh_view *[]){out}, NULL, fh_constant_size(out));
    return step ? (void *)fh_step_params(step) : NULL;
}
