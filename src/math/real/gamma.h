/* lgamma and digamma in f32, computed in f64 lanes to 2^-30. The plan is that of gamma_long.h, with one
   rational function in place of its tables. */
#pragma once

#include "math/core/log_short.h"
#include "math/core/stages.h"
#include "math/real/gamma_long.h"

/* Where Stirling's series takes over. */
#define GAMMA_FAR_F32 4.0

/* For the positive argument a: ln a, and the rational function or, for Stirling's series, 1 / a. */
typedef struct gamma_state {
    vf64 x, log_a, quotient;
} gamma_state;

FH_INLINE vf64 gamma_argument(vf64 x)
{
    return f64_select(f64_is_negative(x), 1 - x, x);
}

FH_INLINE gamma_state gamma_divide(vf64 x, vf64 above, vf64 below)
{
    vf64 a = gamma_argument(x);
    vm64 near = f64_lt(a, GAMMA_FAR_F32);
    gamma_state state = {x, log_short(a), f64_select(near, above, 1.0) / f64_select(near, below, a)};
    return state;
}

/* Whether a short reflection is of no use: y has lost more than five bits of `term`, or x is a pole or is not
   finite. The f64 formula then takes over. */
FH_INLINE vm64 gamma_cancels(vf64 x, vf64 y, vf64 term, vf64 f)
{
    return ~(f64_gt(f64_abs(y) * 32, f64_abs(term)) & f64_gt(f64_abs(f), 0)) & not_positive_normal_f64(x);
}

FH_OUTLINE vf64 lgamma_reflect_short(vf64 x, vf64 term)
{
    vf64 f = f64_abs(x - f64_rint(x)), z = f * f;
    vf64 y = -log_short(f * f64_estrin(z, z * z, gamma_sine_short)) - term;
    vm64 cancels = gamma_cancels(x, y, term, f);
    if (m64_any(cancels))
        y = f64_select(cancels, lgamma_f64(x), y);
    return y;
}

/* lgamma(2 + t) = t R(t) keeps both zeros exact. Below 3/2 it gives lgamma(1 + a). */
FH_INLINE gamma_state lgamma_f32w_start(vf64 x, vu64 *hard FH_UNUSED)
{
    vf64 a = gamma_argument(x), t = a - f64_select(f64_lt(a, 1.5), 1.0, 2.0);
    return gamma_divide(x, t * f64_horner(t, lgamma_near_above), f64_horner(t, lgamma_near_below));
}

FH_INLINE vf64 lgamma_f32w_finish(gamma_state s)
{
    vf64 a = gamma_argument(s.x);
    vf64 rest = f64_fma(s.quotient, f64_horner(s.quotient * s.quotient, lgamma_far_short),
                        (STIRLING_CONSTANT + 0.5) - a);
    vf64 near = s.quotient - f64_from_bits(f64_bits(s.log_a) & f64_lt(a, 1.5));
    vf64 y = f64_select(f64_lt(a, GAMMA_FAR_F32), near, f64_fma(a - 0.5, s.log_a, rest));
    vm64 reflected = not_positive_normal_f64(s.x);
    if (m64_any(reflected))
        y = f64_select(reflected, lgamma_reflect_short(s.x, y), y);
    return y;
}

FH_OUTLINE vf64 digamma_reflect_short(vf64 x, vf64 term)
{
    vf64 f = f64_rint(x) - x, z = f * f;
    vf64 y = term + (0.25 - z) * f64_horner(z, cotangent_above) / (f * f64_horner(z, cotangent_below));
    vm64 cancels = gamma_cancels(x, y, term, f);
    if (m64_any(cancels))
        y = f64_select(cancels, digamma_f64(x), y);
    return y;
}

/* digamma a = (a - root) R(a) / a. */
FH_INLINE gamma_state digamma_f32w_start(vf64 x, vu64 *hard FH_UNUSED)
{
    vf64 a = gamma_argument(x);
    return gamma_divide(x, (a - DIGAMMA_ROOT) * f64_horner(a, digamma_near_above),
                        a * f64_horner(a, digamma_near_below));
}

FH_INLINE vf64 digamma_f32w_finish(gamma_state s)
{
    vf64 rest = f64_fma(s.quotient, f64_horner(s.quotient * s.quotient, digamma_far_short), 0.5);
    vf64 y = f64_select(f64_lt(gamma_argument(s.x), GAMMA_FAR_F32), s.quotient,
                        f64_fnma(s.quotient, rest, s.log_a));
    vm64 reflected = not_positive_normal_f64(s.x);
    if (m64_any(reflected))
        y = f64_select(reflected, digamma_reflect_short(s.x, y), y);
    return y;
}

#define lgamma_f32w_hard FH_NEVER_HARD
#define digamma_f32w_hard FH_NEVER_HARD
