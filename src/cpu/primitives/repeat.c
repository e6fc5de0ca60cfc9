#include "plan/primitives/repeat.h"

#include <inttypes.h>

#include "aclnn/opdev/op_errno.h"
#include "base/error.h"
#include "cpu/device/run.h"

aclError fh_cpu_repeat(const fh_plan *plan, const fh_step *step)
{
    const fh_repeat_params *params = fh_step_params(step);
    fh_plan body = fh_repeated_steps(plan, step);
    for (int64_t round = 0; *fh_view_start(step->view); round++) {
        if (round == params->rounds)
            return fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: no convergence in %" PRId64 " rounds", plan->name,
                           round);
        FH_TRY(fh_cpu_run(&body));
    }
    return ACL_SUCCESS;
}
