/* The arithmetic of reductions, scans and normalisations. Each `w` stands for 32 and 64. */
#pragma once

#include "math/core/exp_core.h"
#include "math/core/log_core.h"

#define FH_TEMPLATE "math/real/templates/reduction.h"
#include "math/core/each_width.h"

/* From the sums of d and d^2 over n elements, where d = x - centre: the sum of (x - mean)^2. Rounding cannot
   make it negative. */
FH_INLINE vf64 deviations_of(vf64 sum, vf64 squares, vf64 n)
{
    return f64_max(0.0, f64_fnma(sum, sum / n, squares));
}

FH_INLINE vf64 mean_of(vf64 sum, vf64 centre, vf64 n)
{
    return finite_or_zero_f64(centre) + sum / n;
}

/* log y + centre, or the centre alone unless it is finite. */
FH_INLINE vf64 log_around(vf64 y, vf64 centre)
{
    pair64 log = log_pair_any_f64(y);
    return f64_select(is_finite_f64(centre), log_special_f64(y, log.hi + log.lo) + centre, centre);
}

/* |x|^p as a term of a norm, for p other than 0. Its error of about |p log x| ULP shrinks by p in the
   root. */
FH_INLINE vf64 magnitude_power_f64(vf64 x, vf64 p)
{
    return exp_anywhere_f64(p * log_around(f64_abs(x), f64_of(0)));
}

/* Whether x replaces the running maximum or minimum of a scan: on a tie it does, and NaN always. */
#define FH_TAKES_MAXIMUM(x, best) (((x) >= (best)) | ((x) != (x)))
#define FH_TAKES_MINIMUM(x, best) (((x) <= (best)) | ((x) != (x)))
