#include "plan/primitives/branch.h"

#include "plan/primitive.h"

size_t fh_branch_begin(fh_plan *plan, const fh_view *flag)
{
    size_t start = plan->size;
    fh_plan_add(plan, FH_PRIMITIVE_branch, 0, 1, &flag, &(fh_branch_params){0}, sizeof(fh_branch_params));
    return start;
}

void fh_branch_end(fh_plan *plan, size_t start)
{
    if (plan->failed)
        return;
    fh_step *branch = (fh_step *)(plan->steps + start);
    ((fh_branch_params *)fh_step_params(branch))->size = plan->size - start - branch->size;
}
