/* Evenly spaced points. */
#pragma once

#include "math/core/pair.h"
#include "math/core/rows.h"

/* Point k of those that cut [start, end] into n parts: (start (n - k) + end k) / n. The numerator has about
   106 bits however its terms cancel, so a point that f64 can hold is exact. */
FH_INLINE pair64 spaced_pair(vf64 k, vf64 n, vf64 start, vf64 end)
{
    vm64 huge = f64_gt(f64_max(f64_abs(start), f64_abs(end)), 0x1p960);
    vf64 shrink = f64_select(huge, 0x1p-64, 1.0), restore = f64_select(huge, 0x1p64, 1.0);
    pair64 first = pair64_product(start * shrink, n - k), second = pair64_product(end * shrink, k);
    pair64 high = pair64_sum(first.hi, second.hi), low = pair64_sum(first.lo, second.lo);
    pair64 sum = pair64_ordered_sum(high.hi, high.lo + low.hi);
    sum.lo += low.lo;
    return pair64_scale(pair64_normalize(pair64_divide(sum, pair64_of(n, 0.0))), restore);
}

FH_INLINE vf64 spaced_point_f64(vf64 k, vf64 n, vf64 start, vf64 end)
{
    return f64_select(f64_eq(k, 0.0), start, f64_select(f64_eq(k, n), end, spaced_pair(k, n, start, end).hi));
}

/* What rounding took from that point. */
FH_INLINE vf64 spaced_rest_f64(vf64 k, vf64 n, vf64 start, vf64 end)
{
    return spaced_pair(k, n, start, end).lo;
}

/* origin + k step, from pairs that are far from the ends of the range and do not cancel much. */
FH_INLINE vf64 stepped_point_f64(vf64 k, vf64 step, vf64 step_rest, vf64 origin, vf64 origin_rest)
{
    return pair64_round(
        pair64_add(pair64_multiply_word(pair64_of(step, step_rest), k), pair64_of(origin, origin_rest)));
}

/* x (1 + a b), for a tiny a b. */
FH_INLINE vf64 grown_f64(vf64 x, vf64 a, vf64 b)
{
    return f64_select(f64_lt(x, F64_INFINITY) & f64_gt(x, 0.0), f64_fma(x, a * b, x), x);
}

/* What rounding takes from fma(a, b, c), plus `rest`. */
FH_INLINE vf64 fma_rest_f64(vf64 a, vf64 b, vf64 c, vf64 rest)
{
    pair64 product = pair64_product(a, b), sum = pair64_sum(product.hi, c);
    return ((sum.hi - f64_fma(a, b, c)) + (sum.lo + product.lo)) + rest;
}

/* (x + rest) / divisor. The rest is left out if it is not finite. */
FH_INLINE vf64 quotient_with_rest_f64(vf64 x, vf64 rest, vf64 divisor)
{
    vf64 quotient = pair64_round(pair64_divide(pair64_sum(x, rest), pair64_of(divisor, 0.0)));
    return f64_select(f64_lt(f64_abs(quotient), F64_INFINITY), quotient, x / divisor);
}
