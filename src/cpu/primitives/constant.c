/* The constant primitive. */
#include "plan/primitives/constant.h"

#include "cpu/device/run.h"

aclError fh_cpu_constant(const fh_plan *plan, const fh_step *step)
{
    (void)plan;
    fh_cpu_copy_bytes(fh_view_start(step->view), fh_step_params(step), fh_constant_size(step->view));
    return ACL_SUCCESS;
}
