/* branch: the steps after it mend a hard case, and a back end may skip them if a flag is clear. They must do
   no harm if they run anyway, as they do on a GPU, whose flags the host does not wait for.

   The step's one view is that flag, a bool in the workspace, as an input. */
#pragma once

#include "plan/plan.h"

typedef struct fh_branch_params {
    size_t size; /* of the steps of the branch, in bytes */
} fh_branch_params;

/* The steps that are appended between these two make the branch. The second takes what the first returns. */
size_t fh_branch_begin(fh_plan *plan, const fh_view *flag);
void fh_branch_end(fh_plan *plan, size_t start);

/* For a back end whose flags are in host memory: the step to run after a branch. */
static inline const fh_step *fh_step_after_branch(const fh_step *branch)
{
    size_t skipped =
        *fh_view_start(branch->view) ? 0 : ((const fh_branch_params *)fh_step_params(branch))->size;
    return (const fh_step *)((const char *)fh_step_next(branch) + skipped);
}
