/* A complex number whose parts are not yet rounded, and its algebra. */

typedef struct C(parts) {
    number re, im;
} C(parts);

FH_INLINE C(parts) C(parts_of)(number re, number im)
{
    C(parts) z = {re, im};
    return z;
}

FH_INLINE C(parts) C(as_parts)(vcomplex z)
{
    return C(parts_of)(n_of(z.re), n_of(z.im));
}

FH_INLINE vcomplex C(rounded)(C(parts) z)
{
    return complex_of(n_round(z.re), n_round(z.im));
}

/* a Re z + i b Im z. */
FH_INLINE vcomplex C(weighted)(number a, number b, C(parts) z)
{
    return C(rounded)(C(parts_of)(n_multiply(a, z.re), n_multiply(b, z.im)));
}

/* z / d. The two divisions share one reciprocal. */
FH_INLINE vcomplex C(over)(C(parts) z, number d)
{
    return C(rounded)(C(parts_of)(n_divide(z.re, d), n_divide(z.im, d)));
}

/* |z|^2. */
FH_INLINE number C(norm)(vcomplex z)
{
    return n_add(n_product(z.re, z.re), n_product(z.im, z.im));
}

/* The square root of x + iy for y >= 0, given its modulus. The larger part is sqrt((modulus + |x|) / 2),
   where nothing cancels, and the product of the parts is y / 2. */
FH_INLINE number C(larger_root_part)(number x, number modulus)
{
    return n_sqrt(n_scale(n_add(modulus, n_flip(x, f64_sign_bit(n_head(x)))), 0.5));
}

FH_INLINE C(parts) C(root_from)(number larger, vf64 x, vf64 y)
{
    number smaller = n_divide(n_of(y), n_scale(larger, 2.0));
    vm64 left = f64_lt(x, 0);
    return C(parts_of)(n_select(left, smaller, larger), n_select(left, larger, smaller));
}
