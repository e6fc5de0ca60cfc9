/* Logarithms for f32 results that are computed in f64 lanes, from ln(1 + f) = 2 atanh(f / (2 + f)). */
#pragma once

#include "math/constants/log_short.h"
#include "math/core/log_core.h"

FH_INLINE vf64 log_short_of_reduced(log_reduced_f64 reduced)
{
    vf64 s = reduced.s;
    return f64_fma(s, f64_horner(s * s, log_short_series), reduced.k * (LN2_HI_F64 * EXPONENT_UNIT_F64));
}

/* ln x for positive normal x, to 2^-37. */
FH_INLINE vf64 log_short(vf64 x)
{
    return log_short_of_reduced(log_reduce_f64(x));
}

/* ln(1 + f) for 0 <= f <= 1, to 2^-33. */
FH_INLINE vf64 log1p_short(vf64 f)
{
    vf64 s = f / (f + 2);
    return s * f64_horner(s * s, log1p_short_series);
}
