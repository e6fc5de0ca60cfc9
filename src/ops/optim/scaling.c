/* Loss scaling for training in mixed precision. */
#include <inttypes.h>

#include "ops/core/declare.h"

static aclnnStatus plan_update_scale(fh_call *call, const aclnnAmpUpdateScale_arguments *a)
{
    const fh_view *given[] = {a->currentScale, a->growthTracker, a->foundInf};
    const double factors[] = {a->growthFactor, a->backoffFactor};
    fh_view in[3], *scale_out, *steps_out;
    const fh_view *scale = &in[0], *steps = &in[1], *overflowed = &in[2];
    const fh_shape one = {1, {1}};
    for (int i = 0; i < FH_COUNT(in); i++) {
        in[i] = fh_view_at_least_1d(given[i]);
        FH_TRY(fh_require_shape(call, &in[i], &one));
    }
    FH_REQUIRE(call, a->growthInterval > 0, "growthInterval is %" PRId64 "; it must be positive",
               a->growthInterval);
    FH_TRY(
        fh_result_in(call, a->updatedScale, scale->dtype, &one, FH_SAME_DTYPE | FH_SAME_COUNT, &scale_out));
    FH_TRY(fh_result_in(call, a->updatedGrowthTracker, ACL_INT32, &one, FH_SAME_COUNT, &steps_out));

    fh_plan *plan = call->plan;
    fh_view interval = fh_view_integer(a->growthInterval), next = fh_plan_temp(plan, ACL_INT32, &one),
            scaled[2];
    for (int i = 0; i < FH_COUNT(scaled); i++) {
        fh_view factor = fh_view_real(factors[i]);
        scaled[i] = fh_plan_temp(plan, scale->dtype, &one);
        FH_MAP(plan, mul, ACL_DOUBLE, &scaled[i], scale, &factor);
    }
    FH_MAP(plan, next_steps, ACL_INT32, &next, overflowed, steps, &interval);
    FH_MAP(plan, next_scale, ACL_DOUBLE, scale_out, overflowed, &next, scale, &scaled[0], &scaled[1]);
    fh_copy(plan, steps_out, &next);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
