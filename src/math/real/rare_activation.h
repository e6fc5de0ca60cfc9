/* Mish, its gradient, and CELU. With e = e^x and n = e (e + 2), mish x = x n / (n + 2), and its slope is
   (n (n + 2) + 4 x e (1 + e)) / (n + 2)^2, whose error counts in ULP of the larger term. */
#pragma once

#include "math/core/element.h"
#include "math/real/activation.h"

/* Past this, mish x is x, and its slope 1. */
#define MISH_LINEAR 40.0

FH_INLINE vf64 mish_f32w(vf64 x)
{
    x = f64_max(-ACTIVATION_SHORT_LIMIT, x);
    vf64 e = exp_short(f64_min(x, MISH_LINEAR)), n = e * (e + 2);
    return x * (n / (n + 2));
}

FH_INLINE vf64 mish_backward_f32w(vf64 g, vf64 x)
{
    x = f64_min(MISH_LINEAR, f64_max(-ACTIVATION_SHORT_LIMIT, x));
    vf64 e = exp_short(x), n = e * (e + 2), below = n + 2;
    return g * (f64_fma(n, below, 4 * x * e * (1 + e)) / (below * below));
}

/* Results are to be scaled by 2^shift. Until then e is at least 2^-200, too small to count in a sum. */
typedef struct mish_terms {
    pair64 e, n, below;
    vf64 shift;
} mish_terms;

FH_INLINE mish_terms mish_terms_of(vf64 x)
{
    exp_scaled scaled = exp_pair_of_word(x);
    vf64 power = f64_max(scaled.n, -200.0);
    pair64 e = pair64_scale(scaled.significand, two_to_f64(power));
    pair64 n = pair64_multiply(e, pair64_add_word(e, f64_of(2.0)));
    mish_terms terms = {e, n, pair64_add_word(n, f64_of(2.0)), scaled.n - power};
    return terms;
}

FH_INLINE vf64 mish_f64(vf64 x)
{
    x = f64_max(-1000.0, x);
    mish_terms m = mish_terms_of(f64_min(x, MISH_LINEAR));
    return times_two_to_f64(round_unbounded(pair64_multiply_word(pair64_divide(m.n, m.below), x)), m.shift);
}

FH_INLINE vf64 mish_backward_f64(vf64 g, vf64 x)
{
    x = f64_min(MISH_LINEAR, f64_max(-1400.0, x));
    mish_terms m = mish_terms_of(x);
    pair64 bend = pair64_multiply_word(pair64_multiply(m.e, pair64_add_word(m.e, f64_of(1.0))), 4 * x);
    pair64 above = pair64_add(pair64_multiply(m.n, m.below), bend);
    pair64 slope = pair64_divide(pair64_sum(above.hi, above.lo), pair64_square(m.below));
    return times_two_to_f64(round_unbounded(pair64_multiply_word(slope, g)), m.shift);
}

FH_INLINE vf64 celu_f32w(vf64 x, vf64 alpha)
{
    return elu_f32w(x, alpha, f64_of(1.0), 1 / alpha);
}

/* Only a negative alpha can bring the exponential near overflow. */
FH_INLINE vf64 celu_f64(vf64 x, vf64 alpha)
{
    vf64 quotient = x / alpha;
    pair64 z = pair64_of(quotient, f64_fnma(quotient, alpha, x) / alpha);
    vf64 y = round_unbounded(pair64_multiply_word(expm1_pair(limit_pair(z, EXP_NORMAL_F64)), alpha));
    if (m64_any(f64_gt(quotient, EXP_NORMAL_F64))) {
        exp_scaled e = exp_pair(limit_pair(z, 1400));
        y = f64_if_lt(EXP_NORMAL_F64, quotient,
                      times_two_to_f64(round_unbounded(pair64_multiply_word(e.significand, alpha)), e.n), y);
    }
    return f64_select(f64_ge(x, 0) | f64_lt(f64_abs(quotient), 0x1p-60), x, y);
}
