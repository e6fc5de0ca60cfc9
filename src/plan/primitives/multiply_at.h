/* multiply_at: indexed[q] *= plain[p]. The step is that of an FH_SCATTER_ADD in plan/primitives/index.h,
   whose kernel is a product. It is a primitive apart because a back end may add with atomic instructions. */
#pragma once

#include "plan/primitives/index.h"

void fh_multiply_at(fh_plan *plan, const fh_view *plain, const fh_view *indexed, int dim,
                    const fh_view *index);
