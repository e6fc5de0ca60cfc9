/* compact: the elements at which a mask is set, in order.

   The step's outputs are the result, a vector whose front is written; their number, one i64; and scratch
   space of one i64 for each FH_COMPACT_BLOCK elements. Its inputs, both contiguous, are the values and a mask
   of one byte each. */
#pragma once

#include "plan/plan.h"

enum { FH_COMPACT_BLOCK = 1024 };

/* `values` and `mask` have one shape, and `out` the dtype of `values`. Returns the view of the number. */
fh_view fh_compact(fh_plan *plan, const fh_view *out, const fh_view *values, const fh_view *mask);

/* The same for slices along `dim`, with a vector for the mask. `out` is a vector, or contiguous; its front
   gets the chosen slices, as a contiguous tensor of their shape. Nothing is empty. */
fh_view fh_compact_slices(fh_plan *plan, const fh_view *out, const fh_view *values, int dim,
                          const fh_view *mask);
