/* The part of math/complex/complex_core.h that is the same in both precisions. */

/* cos + i sin of n pi/2 + r: each quarter turn multiplies by i. */
FH_INLINE C(parts) C(cis_of_angle)(angle_f64 angle)
{
    C(parts) z = C(cis_of_remainder)(angle.r);
    vu64 odd_sign = odd_quadrant_f64(angle.quadrant), lower = lower_half_plane_f64(angle.quadrant);
    vm64 odd = f64_is_negative(f64_from_bits(odd_sign));
    number cosine = n_select(odd, z.im, z.re), sine = n_select(odd, z.re, z.im);
    return C(parts_of)(n_flip(cosine, lower ^ odd_sign), n_flip(sine, lower));
}

/* For |y| <= ANGLE_LIMIT_F64. */
FH_INLINE C(parts) C(cis)(vf64 y)
{
    return C(cis_of_angle)(reduce_angle_f64(y, 0));
}

/* The angle of x + iy for y >= 0, from that of the first octant. One of them must be normal, and under
   2^1000. */
FH_INLINE number C(upper_angle)(number x, number y)
{
    vu64 x_sign = f64_sign_bit(n_head(x));
    number a = n_flip(x, x_sign);
    vm64 steep = f64_gt(n_head(y), n_head(a));
    number octant = C(atan_of_ratio)(n_select(steep, a, y), n_select(steep, y, a));
    vf64 turns = f64_select(steep, 1, 1 - f64_flip(f64_of(1.0), x_sign));
    return n_add(n_scale(n_constant(HALF_PI_HI_F64, HALF_PI_LO_F64), turns),
                 n_flip(octant, x_sign ^ steep << 63));
}

FH_INLINE number C(angle_of)(vcomplex z)
{
    return n_flip(C(upper_angle)(n_of(z.re), n_of(f64_abs(z.im))), f64_sign_bit(z.im));
}

/* log z = log |z|^2 / 2 + i angle, unless the norm is extreme. */
FH_INLINE C(parts) C(log_parts)(vcomplex z)
{
    return C(parts_of)(n_scale(C(log_of_norm)(z), 0.5), C(angle_of)(z));
}
