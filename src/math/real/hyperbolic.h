/* sinh, cosh and tanh. */
#pragma once

#include "math/constants/hyperbolic.h"
#include "math/core/exp_core.h"
#include "math/core/stages.h"

/* Up to these magnitudes e^-x / 2 is normal. */
#define HYPERBOLIC_NORMAL_F32 86.0f
#define HYPERBOLIC_NORMAL_F64 707.0

/* Past these, tanh rounds to 1. */
#define TANH_SATURATED_F32 10.0f
#define TANH_SATURATED_F64 20.0

#define FH_TEMPLATE "math/real/templates/hyperbolic.h"
#include "math/core/each_width.h"

typedef struct tanh_state {
    vf32 x, growth;
} tanh_state;

/* Above 1, tanh |x| = 1 - 2 / (e^(2 |x|) + 1), where the quotient is under a quarter and its errors count
   that much less. Up to 1 it is an odd polynomial. */
FH_INLINE tanh_state tanh_f32_start(vf32 x, vu32 *hard FH_UNUSED)
{
    vf32 a = f32_size_up_to(x, f32_of(TANH_SATURATED_F32));
    vf32 rounded = f32_fma(a, 2 * EXP_LOG2E_HI_F32, EXP_BIASED_ROUNDER_F32);
    vf32 r = f32_fma(rounded - EXP_BIASED_ROUNDER_F32, -EXP_LN2_HI_F32 / 2, a);
    vf32 growth = f32_fma(f32_horner(r, exp_twice_series), f32_from_bits(exponent_field_f32(rounded)), 1.0f);
    tanh_state state = {x, growth};
    return state;
}

FH_INLINE vf32 tanh_f32_finish(tanh_state s)
{
    vf32 z = f32_series_square(s.x), near = f32_fma(s.x, z * f32_horner(z, tanh_series), s.x);
    return f32_from_bits(f32_bits(f32_if_lt(1.0f, z, 1 - 2 / s.growth, near)) | f32_sign_bit(s.x));
}
#define tanh_f32_hard FH_NEVER_HARD

typedef struct tanh_terms {
    expm1_terms_f64 terms;
    vu64 sign;
} tanh_terms;

/* tanh |x| = e / (e + 2) with e = e^(2 |x|) - 1, in pairs. */
FH_INLINE tanh_terms tanh_f64_start(vf64 x, vu64 *hard FH_UNUSED)
{
    vf64 a = f64_min(TANH_SATURATED_F64, f64_abs(x));
    tanh_terms state = {expm1_expand_f64(a + a), f64_sign_bit(x)};
    return state;
}

FH_INLINE vf64 tanh_f64_finish(tanh_terms state)
{
    pair64 e = pair64_normalize(expm1_sum_f64(state.terms, false));
    pair64 divisor = pair64_ordered_sum(f64_max(e.hi, 2.0), f64_min(e.hi, 2.0));
    divisor.lo += e.lo;
    return f64_flip(pair64_round(pair64_divide(e, divisor)), state.sign);
}
#define tanh_f64_hard FH_NEVER_HARD
