/* The fast form of the sigmoid of z = x + iy. */

/* With g = expm1 |x|, p = 2 (1 + g) and the sine s and cosine c of y / 2, 1 / (1 + e^-z) is
       (p c^2 + g (1 + g) + i p c s) / (g^2 + 2 p c^2),
   with -g in place of g (1 + g) for negative x. The divisor does not cancel, even beside a pole. */
FH_INLINE vcomplex C(sigmoid_from)(vf64 x, C(parts) half_angle)
{
    number g = C(real_expm1)(f64_abs(x)), power = n_add_word(g, 1.0);
    number weight = n_multiply(n_scale(power, 2.0), half_angle.re), even = n_multiply(weight, half_angle.re);
    number rise = n_select(f64_lt(x, 0), n_negate(g), n_multiply(g, power));
    C(parts) top = C(parts_of)(n_add(even, rise), n_multiply(weight, half_angle.im));
    return C(over)(top, n_add(n_square(g), n_scale(even, 2.0)));
}

FH_INLINE vcomplex C(sigmoid)(vcomplex z, vm64 *hard)
{
    *hard = ~(f64_le(f64_abs(z.re), SIGMOID_LIMIT) & f64_le(f64_abs(z.im), ANGLE_LIMIT_F64));
    return C(sigmoid_from)(z.re, C(cis)(0.5 * z.im));
}
