#include "plan/primitives/pool.h"

#include "plan/primitive.h"

void fh_pool(fh_plan *plan, const fh_view *out, const fh_view *in, const fh_pool_params *params)
{
    if (fh_view_count(out) > 0)
        fh_plan_add(plan, FH_PRIMITIVE_pool, 1, 1, (const fh_view *[]){out, in}, params, sizeof *params);
}
