/* The part of math/real/power.h that is the same in both widths. */

/* e^(y log x). A large exponent magnifies the logarithm's error, to 1/3 ULP at most. The first term of the
   logarithm's series, which is within 2%, tells whether the result is normal. */
FH_INLINE W(log_pending) W_START(pow)(vfw x, vfw y, vmw *hard)
{
    W(log_reduced) base = W(log_reduce)(x);
    vfw estimate = y * W(add_ln2)(base.k, base.s + base.s).hi;
    *hard = fw_outside(x, W_CONSTANT(LOG_LEAST), F32_INFINITY) |
            fw_beyond(estimate, 0.98f * W_CONSTANT(EXP_NORMAL));
    return W(log_pending_of)(base, y);
}

FH_INLINE pairw W_ADVANCE(pow)(W(log_pending) power)
{
    return pairw_multiply_word(W(log_fine)(power.argument), power.other);
}

FH_INLINE vfw W_FINISH(pow)(pairw exponent)
{
    W(pow_scaled) power = W(pow_exp)(exponent);
    return W(scale_normal)(power.significand, power.n, power.field);
}

/* a^y for finite a > 0. Limiting y prevents overflow, and still saturates every base but 1. */
FH_INLINE vfw W(pow_magnitude)(vfw a, vfw y)
{
    pairw exponent = pairw_multiply_word(W(log_fine)(W(log_reduce_any)(a)), W(limit)(y, fw_of(0x1p70f)));
    vfw hi = W(limit)(exponent.hi, fw_of(W_CONSTANT(EXP_SATURATED)));
    W(pow_scaled) power = W(pow_exp)(pairw_of(hi, fw_select(fw_eq(hi, exponent.hi), exponent.lo, 0)));
    return W(times_two_to)(power.significand, fw_floor(power.n));
}

/* The signs and special cases are those of C's Annex F. */
FH_OUTLINE vfw W_HARD(pow)(vfw x, vfw y)
{
    vfw a = fw_abs(x), half = 0.5f * y;
    vmw ordinary = fw_gt(a, 0) & fw_lt(a, F32_INFINITY);
    vfw extreme = fw_select(fw_gt(a, 1) ^ fw_gt(y, 0), 0, F32_INFINITY);
    vmw whole = fw_eq(fw_rint(y), y), odd = whole & ~fw_eq(fw_rint(half), half);
    vfw power = fw_flip(fw_select(ordinary, W(pow_magnitude)(a, y), extreme), fw_sign_bit(x) & odd);
    vmw undefined = (fw_lt(x, 0) & ordinary & ~whole) | fw_is_nan(x) | fw_is_nan(y);
    return fw_select(fw_eq(x, 1) | fw_eq(y, 0), 1, fw_select(undefined, F32_NAN, power));
}

/* For whole y under 2^22, which lets negative bases keep to the fast path. The rounder's last bit is y's
   parity. */
FH_INLINE vfw W(pow_whole)(vfw x, vfw y, vmw *hard)
{
    vfw magnitude = W_FINISH(pow)(W_ADVANCE(pow)(W_START(pow)(fw_abs(x), y, hard)));
    return fw_flip(magnitude, fw_bits(x) & fw_bits(y + W_CONSTANT(EXP_ROUNDER)) << (FH_W - 1));
}

FH_INLINE vfw W_HARD(pow_whole)(vfw x, vfw y)
{
    return W_HARD(pow)(x, y);
}

/* Whether a pair that holds a power of x, up to the fourth, could overflow or underflow; given x^2. */
FH_INLINE vmw W(square_is_extreme)(vfw square)
{
    return W(outside)(square, fw_of(BY_WIDTH(0x1p-58f, 0x1p-500)), fw_of(BY_WIDTH(0x1p58f, 0x1p500)));
}

FH_INLINE vfw W(square_of_pair)(pairw x)
{
    return fw_fma(x.hi, x.hi, (x.hi + x.hi) * x.lo);
}

FH_INLINE vfw W(pow_three)(vfw x, vmw *hard)
{
    pairw square = pairw_product(x, x);
    *hard = W(square_is_extreme)(square.hi) & fw_gt(square.hi, 0);
    return fw_fma(square.hi, x, square.lo * x);
}

FH_INLINE vfw W(pow_four)(vfw x, vmw *hard)
{
    pairw square = pairw_product(x, x);
    *hard = W(square_is_extreme)(square.hi) & fw_gt(square.hi, 0);
    return W(square_of_pair)(square);
}

FH_INLINE vfw W(pow_minus_two)(vfw x, vmw *hard)
{
    *hard = W(square_is_extreme)(x * x);
    vfw inverse = 1 / x;
    return W(square_of_pair)(pairw_of(inverse, inverse * fw_fnma(inverse, x, 1)));
}

FH_OUTLINE vfw W_HARD(rsqrt)(vfw x)
{
    vfw scale = fw_select(fw_lt(x, 1), 0x1p32f, 0x1p-32f);
    vmw special;
    vfw y = W(rsqrt)(x * (scale * scale), &special) * scale;
    return fw_select(special, 1 / fw_sqrt(x), y);
}

/* pow differs from the roots in taking -0 and -infinity as positive. */
FH_INLINE vfw W(root_base)(vfw x)
{
    return fw_select(fw_eq(x, -F32_INFINITY), F32_INFINITY, x + 0.0f);
}

FH_INLINE vfw W(pow_half)(vfw x)
{
    return FH_JOIN(f, FH_W, _sqrt_alone)(W(root_base)(x));
}

FH_INLINE vfw W(pow_minus_half)(vfw x, vmw *hard)
{
    return W(rsqrt)(x, hard);
}

FH_OUTLINE vfw W_HARD(pow_minus_half)(vfw x)
{
    return W_HARD(rsqrt)(W(root_base)(x));
}

/* Integers, by squaring, for as many steps as the largest exponent has bits. The result wraps round. A
   negative power truncates to 0 unless the base is 1 or -1, for which only the exponent's parity counts. */
FH_INLINE vuw W(pow_integer)(vuw base, vuw exponent)
{
    vmw negative = fw_is_negative(fw_from_bits(exponent));
    vuw power = ~(negative & ~(uw_eq(base, 1) | uw_eq(base + 1, 0))) & 1;
    exponent &= ~negative | 1;
    for (;;) {
        power *= ((base - 1) & -(exponent & 1)) + 1;
        exponent >>= 1;
        if (!mw_any(~uw_eq(exponent, 0)))
            return power;
        base *= base;
    }
}
