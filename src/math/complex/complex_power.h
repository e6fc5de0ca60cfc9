/* z^w = e^(w log z). The product magnifies the logarithm's error of 2^-64, so the bound of 2 ULP holds in
   c128 while |w log z| < 2^9, and grows in proportion past that. c64 takes the same steps, for the same
   reason. */
#pragma once

#include "math/complex/complex_core.h"

/* log(2^k z), given the norm of z. */
FH_INLINE parts_c128 fine_log(vcomplex z, pair64 norm, vf64 k)
{
    log_reduced_f64 reduced = log_reduce_f64(norm.hi);
    reduced.k += k * (2 / EXPONENT_UNIT_F64);
    pair64 twice = pair64_add_word(log_fine_f64(reduced), norm.lo / norm.hi);
    return parts_of_c128(pair64_scale(pair64_normalize(twice), f64_of(0.5)),
                         pair64_normalize(angle_of_c128(z)));
}

FH_INLINE parts_c128 times_exponent(parts_c128 l, vcomplex w)
{
    pair64 re = pair64_subtract(pair64_multiply_word(l.re, w.re), pair64_multiply_word(l.im, w.im));
    pair64 im = pair64_add(pair64_multiply_word(l.im, w.re), pair64_multiply_word(l.re, w.im));
    im.hi = f64_select(f64_eq(w.re, 0) & f64_eq(w.im, 0), 0, im.hi); /* z^0 is 1 + 0i, never 1 - 0i */
    return parts_of_c128(re, im);
}

FH_INLINE vcomplex pow_c128(vcomplex z, vcomplex w, vm64 *hard)
{
    pair64 norm = pair64_normalize(norm_c128(z));
    parts_c128 e = times_exponent(fine_log(z, norm, f64_of(0.0)), w);
    *hard = is_extreme_norm(norm.hi) | is_beyond(complex_of(e.re.hi, e.im.hi), EXPONENTIAL_LIMIT);
    pair64 size = exp_scaled_value(exp_pair(e.re));
    return weighted_c128(size, size, cis_of_angle_c128(reduce_pair_angle(e.im)));
}

/* A zero factor wins over an infinite or NaN one, so z^0 and 1^w are always 1, and infinity^2 is real. */
FH_INLINE vf64 absorbing_product(vf64 a, vf64 b)
{
    return f64_select(f64_eq(a, 0) | f64_eq(b, 0), 0, a * b);
}

FH_OUTLINE vcomplex pow_c128_hard(vcomplex z, vcomplex w)
{
    scaled_complex s = rescale(z);
    pair64 norm = pair64_normalize(norm_c128(s.z));
    parts_c128 l = fine_log(s.z, norm, s.k), e = times_exponent(l, w);

    vf64 size = finish_log(s, l.re.hi), angle = l.im.hi;
    vf64 re = absorbing_product(size, w.re) - absorbing_product(angle, w.im);
    vf64 im = absorbing_product(angle, w.re) + absorbing_product(size, w.im);
    vm64 ordinary = is_finite(e.re.hi) & is_finite(e.im.hi) & ~s.zero & ~s.infinite;
    return exp_of_parts_anywhere(parts_of_c128(pair64_select(ordinary, e.re, pair64_of(re, 0)),
                                               pair64_select(ordinary, e.im, pair64_of(im, 0))));
}

#define pow_c64 pow_c128
#define pow_c64_hard pow_c128_hard
