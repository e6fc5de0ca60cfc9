/* The fast forms of the modulus, the sign, roots and division. */

FH_INLINE number C(checked_norm)(vcomplex z, vm64 *hard)
{
    number norm = C(norm)(z);
    *hard = is_extreme_norm(n_head(norm));
    return norm;
}

FH_INLINE vf64 C(abs)(vcomplex z, vm64 *hard)
{
    return n_round(n_sqrt(C(checked_norm)(z, hard)));
}

FH_INLINE vcomplex C(sign)(vcomplex z, vm64 *hard)
{
    return C(over)(C(as_parts)(z), n_sqrt(C(checked_norm)(z, hard)));
}

FH_INLINE C(parts) C(root_of)(vcomplex z, number modulus)
{
    C(parts) root = C(root_from)(C(larger_root_part)(n_of(z.re), modulus), z.re, f64_abs(z.im));
    return C(parts_of)(root.re, n_flip(root.im, f64_sign_bit(z.im)));
}

FH_INLINE vcomplex C(sqrt)(vcomplex z, vm64 *hard)
{
    return C(rounded)(C(root_of)(z, n_sqrt(C(checked_norm)(z, hard))));
}

/* The root of the conjugate, over the modulus. */
FH_INLINE vcomplex C(rsqrt)(vcomplex z, vm64 *hard)
{
    number modulus = n_sqrt(C(checked_norm)(z, hard));
    return C(over)(C(root_of)(complex_of(z.re, -z.im), modulus), modulus);
}

FH_INLINE vcomplex C(reciprocal)(vcomplex z, vm64 *hard)
{
    return C(over)(C(as_parts)(complex_of(z.re, -z.im)), C(checked_norm)(z, hard));
}

/* z times the conjugate of w, over the norm of w. A z of zero is common, and needs no care. */
FH_INLINE vcomplex C(div)(vcomplex z, vcomplex w, vm64 *hard)
{
    number norm = C(checked_norm)(w, hard);
    vf64 size = f64_abs(z.re) + f64_abs(z.im);
    *hard |= outside_f64(size, f64_of(0x1p-450), f64_of(0x1p450)) & ~f64_eq(size, 0);
    number re = n_add(n_product(z.re, w.re), n_product(z.im, w.im));
    number im = n_add(n_product(z.im, w.re), n_product(-z.re, w.im));
    return C(over)(C(parts_of)(re, im), norm);
}
