/* lgamma, the logarithm of |Gamma|, and digamma, its derivative, in f64.

   Both are approximated directly for small positive x, and by Stirling's series for large x. Below 1 the
   recurrence Gamma(x) = Gamma(1 + x) / x takes out the pole. For negative x, with a = -x, and f the distance
   from the nearest integer to a:

       lgamma x  = ln(pi / |sin(pi f)|) - lgamma(1 + a)
       digamma x = pi cot(pi f) + digamma(1 + a)

   The terms cancel near the zeros on the negative axis. There, where the result is under 1/8, f64 keeps an
   absolute error under 2^-55 in place of 1 ULP. That is enough for 1 ULP in f32 everywhere.

   Negative arguments are too common to be hard lanes: they share the work on 1 + a, and a vector that has any
   calls the rest out of line. */
#pragma once

#include "math/constants/gamma.h"
#include "math/core/log_core.h"
#include "math/core/piecewise.h"

/* Where Stirling's series takes over. */
#define GAMMA_FAR_F64 18.0

/* Beyond these, the steps in f64 would underflow or overflow. */
#define GAMMA_TINY 0x1p-1000
#define GAMMA_HUGE 0x1p1000

/* The value, as a pair, of a table whose first two planes hold the constant and linear terms as pairs. */
#define gamma_table(table, p, t) \
    gamma_sum(piece_entries((table)[0], p), piece_entries((table)[1], p), piece_polynomial(table, 2, p, t), t)

FH_INLINE pair64 gamma_sum(pair64 constant, pair64 slope, vf64 curve, vf64 t)
{
    pair64 sum = pair64_add(constant, pair64_product(slope.hi, t));
    return pair64_of(sum.hi, f64_fma(f64_fma(curve, t, slope.lo), t, sum.lo));
}

/* lgamma(a + shift), for a shift of 0 or 1 that brings a to at least 1. log_a is ln a. */
FH_INLINE pair64 lgamma_shifted(vf64 a, vf64 shift, pair64 log_a)
{
    vf64 near_a = f64_min(a, GAMMA_FAR_F64);
    piece p = piece_of_binade(f64_max(near_a + shift, 1.0), 4);
    pair64 near = gamma_table(lgamma_pieces, p, near_a - (p.centre - shift));

    /* (a + shift - 1/2) (ln a - 1) + (ln(2 pi) - 1) / 2 + shift + O(1 / a) */
    vf64 inverse = 1 / a;
    vf64 rest = f64_fma(inverse, f64_horner(inverse * inverse, lgamma_far), STIRLING_CONSTANT);
    pair64 log_less_one = pair64_ordered_sum(log_a.hi - 1, log_a.lo);
    pair64 product = pair64_multiply(pair64_ordered_sum(a, shift - 0.5), log_less_one);
    pair64 far = pair64_add_ordered(product, pair64_ordered_sum(shift, rest));
    return pair64_select(f64_lt(a, GAMMA_FAR_F64), near, far);
}

/* digamma(a + shift), likewise. inverse is 1 / a. */
FH_INLINE pair64 digamma_shifted(vf64 a, vf64 shift, vf64 inverse)
{
    vf64 near_a = f64_min(a, GAMMA_FAR_F64);
    piece p = piece_of_binade(f64_max(near_a + shift, 1.0), 4);
    vf64 centre = f64_select(f64_eq(p.centre, 23.0 / 16), DIGAMMA_ROOT, p.centre);
    pair64 near = gamma_table(digamma_pieces, p, near_a - (centre - shift));

    /* ln a + (shift - 1/2) / a - O(1 / a^2) */
    vf64 rest = inverse * f64_fnma(inverse, f64_horner(inverse * inverse, digamma_far), shift - 0.5);
    pair64 far = pair64_add_ordered(log_pair_f64(a), pair64_of(rest, -0.0));
    return pair64_select(f64_lt(a, GAMMA_FAR_F64), near, far);
}

FH_INLINE pair64 gamma_inverse(vf64 a)
{
    vf64 inverse = 1 / a;
    return pair64_of(inverse, f64_fnma(inverse, a, 1.0) * inverse);
}

/* y, less `pole` where a is under 1. */
FH_INLINE vf64 gamma_recur(vf64 a, pair64 y, pair64 pole)
{
    return pair64_round(pair64_subtract(y, pair64_select(f64_lt(a, 1.0), pole, pair64_of(0.0, 0.0))));
}

/* lgamma x from term = lgamma(1 + |x|), for x outside [GAMMA_TINY, GAMMA_HUGE). The reflection serves tiny
   positive x too: it gives -ln |x|. Poles and both infinities give +inf. */
FH_OUTLINE vf64 lgamma_reflect(vf64 x, pair64 term)
{
    vf64 a = f64_abs(x), f = f64_abs(a - f64_rint(a));
    piece p = piece_of_step(f64_min(f, 0.5), 1.0 / 32);
    pair64 sine = pair64_subtract(gamma_table(log_sine_pieces, p, f - p.centre), log_pair_any_f64(f));
    vf64 y = f64_select(f64_gt(f, 0), pair64_round(pair64_subtract(sine, term)), a + F64_INFINITY);

    vm64 huge = f64_ge(x, GAMMA_HUGE) & f64_lt(x, F64_INFINITY);
    if (m64_any(huge)) {
        pair64 log_a = log_pair_f64(a), log_less_one = pair64_ordered_sum(log_a.hi - 1, log_a.lo);
        y = f64_select(huge, f64_fma(a, log_less_one.hi, a * log_less_one.lo), y);
    }
    return y;
}

FH_INLINE vf64 lgamma_f64(vf64 x)
{
    vf64 a = f64_abs(x);
    pair64 log_a = log_pair_f64(a), term = lgamma_shifted(a, f64_select(f64_lt(x, 1.0), 1.0, 0.0), log_a);
    vf64 y = gamma_recur(x, term, log_a);
    vm64 reflected = outside_f64(x, f64_of(GAMMA_TINY), f64_of(GAMMA_HUGE));
    if (m64_any(reflected))
        y = f64_select(reflected, lgamma_reflect(x, term), y);
    return y;
}

/* digamma x from term = digamma(1 + |x|), for x outside [GAMMA_TINY, inf). As in PyTorch, a zero gives -1 /
   x, and the other poles NaN. */
FH_OUTLINE vf64 digamma_reflect(vf64 x, pair64 term)
{
    vf64 a = f64_abs(x), f = a - f64_rint(a), distance = f64_abs(f);
    piece p = piece_of_step(f64_min(distance, 0.5), 1.0 / 32);
    pair64 smooth = pair64_flip(gamma_table(cotangent_pieces, p, distance - p.centre), f64_sign_bit(f));
    pair64 pole = gamma_inverse(f);
    vf64 y = f64_select(f64_gt(distance, 0), pair64_round(pair64_add(pair64_add_ordered(pole, smooth), term)),
                        F64_NAN);
    return f64_select(f64_lt(a, GAMMA_TINY), f64_flip(pole.hi, f64_sign_bit(-x)),
                      f64_select(f64_gt(x, 0), x, y));
}

FH_INLINE vf64 digamma_f64(vf64 x)
{
    vf64 a = f64_abs(x);
    pair64 inverse = gamma_inverse(a);
    pair64 term = digamma_shifted(a, f64_select(f64_lt(x, 1.0), 1.0, 0.0), inverse.hi);
    vf64 y = gamma_recur(x, term, inverse);
    vm64 reflected = outside_f64(x, f64_of(GAMMA_TINY), f64_of(F64_INFINITY));
    if (m64_any(reflected))
        y = f64_select(reflected, digamma_reflect(x, term), y);
    return y;
}
