/* Every integer up to this is a float, and every float from half of it up is an integer. */
#define WHOLE_LIMIT BY_WIDTH(0x1p24F, 0x1p53)

FH_INLINE vfw W(floor)(vfw x)
{
    return fw_floor(x);
}

FH_INLINE vfw W(ceil)(vfw x)
{
    return -fw_floor(-x);
}

FH_INLINE vfw W(trunc)(vfw x)
{
    return fw_trunc(x);
}

/* Ties go to even. As CANN documents, a zero result is +0. */
FH_INLINE vfw W(round)(vfw x)
{
    return fw_rint(x) + 0;
}

FH_INLINE vfw W(frac)(vfw x)
{
    return x - fw_trunc(x);
}

/* To a multiple of 1 / scale. A number with no digits that far down stays, even if the product overflows. */
FH_INLINE vfw W(round_to_fraction)(vfw x, vfw scale)
{
    vfw scaled = x * scale;
    return fw_select(fw_lt(fw_abs(scaled), WHOLE_LIMIT), fw_rint(scaled) / scale, x);
}

/* `unit` may be infinite. */
FH_INLINE vfw W(round_to_multiple)(vfw x, vfw unit)
{
    vfw count = fw_rint(x / unit), multiple = fw_select(fw_eq(count, 0), count, count * unit);
    return fw_select(fw_lt(fw_abs(count), WHOLE_LIMIT), multiple, x);
}

FH_INLINE vfw W(div_trunc)(vfw a, vfw b)
{
    return fw_trunc(a / b);
}

/* The floor of the exact quotient, so that it goes with the remainder: one less than that of the rounded
   quotient if this leaves something of the wrong sign. As in Python, an infinite a gives NaN, unless b is
   zero. */
FH_INLINE vfw W(div_floor)(vfw a, vfw b)
{
    vfw whole = fw_floor(a / b), left = fw_select(fw_eq(whole, 0), a, fw_fnma(whole, b, a));
    vmw too_large = fw_lt(fw_flip(left, fw_sign_bit(b)), 0) & fw_ge(WHOLE_LIMIT, fw_abs(whole));
    vmw undefined = fw_eq(fw_abs(a), F32_INFINITY) & ~fw_eq(b, 0);
    return fw_from_bits(fw_bits(fw_select(too_large, whole - 1, whole)) | undefined);
}

/* The exact remainder of magnitudes, given their truncated quotient, which is at most WHOLE_LIMIT and may
   have been rounded up by one. */
FH_INLINE vfw W(left_over)(vfw a, vfw b, vfw whole)
{
    vfw left = fw_fnma(whole, b, a);
    return left + fw_from_bits(fw_bits(b) & fw_lt(left, 0));
}

FH_INLINE vfw W(modulus)(vfw a, vfw b, vmw *hard)
{
    vfw whole = fw_trunc(a / b), left = W(left_over)(a, b, whole);
    *hard = ~fw_lt(whole, WHOLE_LIMIT) | fw_is_nan(left);
    return left;
}

/* Long division, with a digit as wide as the significand: each step divides by b times a power of two. */
FH_OUTLINE vfw W_HARD(modulus)(vfw a, vfw b)
{
    const vuw exponent = fw_bits(fw_of(F32_INFINITY));
    const vfw least_normal = fw_of(BY_WIDTH(0x1p-126F, 0x1p-1022));
    vuw fraction = fw_bits(fw_select(fw_lt(b, least_normal), b * WHOLE_LIMIT, b)) & ~exponent;
    a = fw_select(fw_lt(a, F32_INFINITY) & fw_gt(b, 0), a, F32_NAN);
    for (vmw going = fw_ge(a, b); mw_any(going); going = fw_ge(a, b)) {
        vfw aligned = fw_from_bits((fw_bits(fw_max(a, least_normal)) & exponent) | fraction);
        vfw divisor = fw_max(aligned * (2 / WHOLE_LIMIT), b);
        a = fw_select(going, W(left_over)(a, divisor, fw_trunc(a / divisor)), a);
    }
    return a;
}

/* The remainder that has the sign of b, from that of the magnitudes. */
FH_INLINE vfw W(signed_as_divisor)(vfw left, vfw a, vfw b)
{
    vmw opposed = fw_is_negative(fw_flip(a, fw_sign_bit(b))) & fw_gt(left, 0);
    return fw_flip(fw_select(opposed, fw_abs(b) - left, left), fw_sign_bit(b));
}

FH_INLINE vfw W(fmod)(vfw a, vfw b, vmw *hard)
{
    return fw_flip(W(modulus)(fw_abs(a), fw_abs(b), hard), fw_sign_bit(a));
}

FH_INLINE vfw W_HARD(fmod)(vfw a, vfw b)
{
    return fw_flip(W_HARD(modulus)(fw_abs(a), fw_abs(b)), fw_sign_bit(a));
}

FH_INLINE vfw W(remainder)(vfw a, vfw b, vmw *hard)
{
    return W(signed_as_divisor)(W(modulus)(fw_abs(a), fw_abs(b), hard), a, b);
}

FH_INLINE vfw W_HARD(remainder)(vfw a, vfw b)
{
    return W(signed_as_divisor)(W_HARD(modulus)(fw_abs(a), fw_abs(b)), a, b);
}

#undef WHOLE_LIMIT
