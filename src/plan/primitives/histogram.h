/* histogram: counts, or adds the weights of, the elements that fall in each bin.

   The step's views are those named by FH_HISTOGRAM_*; those in memory are contiguous. Without a range the
   elements are the bins' numbers, and one that is out of bounds fails the step. With one, a bin holds the
   elements from its lower edge to below the next, and the last bin is closed. A range that is not finite
   fails the step. Weights are added in the order of the elements. */
#pragma once

#include "plan/kernel.h"
#include "plan/plan.h"

enum {
    FH_HISTOGRAM_TOTALS, /* f64 [parts, bins + 1]: the result is in the first row, and the rest is scratch
                            space */
    FH_HISTOGRAM_IN,
    FH_HISTOGRAM_WEIGHTS, /* shaped as the elements, or a scalar to count them */
    FH_HISTOGRAM_RANGE,   /* f64 [bins + 1]: the edges, evenly spaced but for rounding; or a scalar */
};

typedef struct fh_histogram_params {
    fh_route from_in;      /* to f64 with a range, otherwise to i64 */
    fh_route from_weights; /* to f64 */
} fh_histogram_params;

/* `out` is a vector of the bins. `weights` and `range` may be NULL; with a range there are under 2^31
   bins. */
void fh_histogram(fh_plan *plan, const fh_view *out, const fh_view *in, const fh_view *weights,
                  const fh_view *range);
