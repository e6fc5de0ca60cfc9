/* Evenly spaced points. */
#pragma once

#include "math/core/pair.h"
#include "math/core/rows.h"

/* Point k of those that cut [start, end] into n parts: (start (n - k) + end k) / n. The numerator has about
   106 bits however its terms cancel, so a point that f64 can hold is exact. */
FH_INLINE vf64 spaced_point_f64(vf64 k, vf64 n, vf64 start, vf64 end)
{
    vm64 huge = f64_gt(f64_max(f64_abs(start), f64_abs(end)), 0x1p960);
    vf64 shrink = f64_select(huge, 0x1p-64, 1.0), restore = f64_select(huge, 0x1p64, 1.0);
    pair64 first = pair64_product(start * shrink, n - k), second = pair64_product(end * shrink, k);
    pair64 high = pair64_sum(first.hi, second.hi), low = pair64_sum(first.lo, second.lo);
    pair64 sum = pair64_ordered_sum(high.hi, high.lo + low.hi);
    sum.lo += low.lo;
    vf64 point = pair64_round(pair64_divide(sum, pair64_of(n, 0.0))) * restore;
    return f64_select(f64_eq(k, 0.0), start, f64_select(f64_eq(k, n), end, point));
}
