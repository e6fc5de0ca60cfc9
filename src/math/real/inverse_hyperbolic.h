/* atanh, acosh and asinh of real numbers. */
#pragma once

#include "math/constants/inverse_hyperbolic.h"
#include "math/core/log_direct.h"

/* Past this, the inverse of (2x)^2 is no longer normal, and acosh x and asinh x are log 2x. */
#define ARC_HUGE_F32 0x1p61f
#define ARC_HUGE_F64 0x1p509

/* Below this, asinh x rounds to x. */
#define ASINH_TINY_F32 0x1p-12f
#define ASINH_TINY_F64 0x1p-26

/* k ln(2) / 2 + atanh s, with z = s^2. In f32 the nearest number to ln 2 happens to be within 0.04 ULP. */
FH_INLINE vf32 atanh_sum_f32(vf32 k, vf32 s, vf32 z)
{
    return f32_fma(k, LN2_HI_F32 * EXPONENT_UNIT_F32 / 2, f32_fma(s, z * f32_horner(z, atanh_series_f32), s));
}

FH_INLINE vf64 atanh_sum_f64(vf64 k, vf64 s, vf64 z)
{
    vf64 series = f64_estrin(z, z * z, atanh_series_f64), low = k * (LN2_LO_F64 * EXPONENT_UNIT_F64 / 2);
    return f64_fma(k, LN2_HI_F64 * EXPONENT_UNIT_F64 / 2, s + f64_fma(s * z, series, low));
}

#define FH_TEMPLATE "math/real/templates/inverse_hyperbolic.h"
#include "math/core/each_width.h"
