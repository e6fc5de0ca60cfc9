/* The branch primitive does no work: the loop over steps decides which comes next. */
#include "plan/primitives/branch.h"

#include "acl/acl_base.h"

aclError fh_cpu_branch(const fh_plan *plan, const fh_step *step)
{
    (void)plan;
    (void)step;
    return ACL_SUCCESS;
}
