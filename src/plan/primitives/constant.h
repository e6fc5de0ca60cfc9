/* constant: writes values that were known while planning, such as those of an array argument.

   The step's one view is a dense temporary, and its parameters are the bytes of that. */
#pragma once

#include "plan/plan.h"

/* Sets `out` to a new vector of `count` elements, and returns where the planner is to write their values
   before it appends another step. NULL if the plan has failed. */
void *fh_constant(fh_plan *plan, aclDataType dtype, int64_t count, fh_view *out);

static inline size_t fh_constant_size(const fh_view *view)
{
    return (size_t)fh_view_count(view) * fh_dtype_size(view->dtype);
}
