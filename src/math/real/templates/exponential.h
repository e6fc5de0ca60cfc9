/* exp, exp2 and expm1, in both widths. */

FH_OUTLINE vfw W_HARD(exp)(vfw x)
{
    return W(exp_anywhere)(x);
}

/* 2^x = 2^n 2^r, where n is the nearest integer and r = x - n is exact. */
FH_OUTLINE vfw W_HARD(exp2)(vfw x)
{
    x = W(limit)(x, fw_of(1.5f * W_CONSTANT(EXP2_NORMAL)));
    vfw n = fw_rint(x);
    return W(times_two_to)(fw_horner(x - n, W(exp2_series)), n);
}

#ifdef f32_scale
/* With an instruction for the scaling, no lane is hard. */
FH_INLINE vfw W(exp)(vfw x, vmw *hard FH_UNUSED)
{
    return W(exp_anywhere)(x);
}

FH_INLINE vfw W(exp2)(vfw x, vmw *hard FH_UNUSED)
{
    vfw r = fw_fraction(x);
    return fw_scale(fw_horner(r, W(exp2_series)), x - r);
}
#else
/* Results that are not normal are hard, since the fast path scales by adding to the exponent. */
FH_INLINE vfw W(exp)(vfw x, vmw *hard)
{
    *hard = fw_beyond(x, W_CONSTANT(EXP_NORMAL));
    return W(exp_normal)(x);
}

FH_INLINE vfw W(exp2)(vfw x, vmw *hard)
{
    *hard = fw_beyond(x, W_CONSTANT(EXP2_NORMAL));
    vfw rounded = x + W_CONSTANT(EXP_ROUNDER), r = x - (rounded - W_CONSTANT(EXP_ROUNDER));
    return W(add_exponent)(fw_horner(r, W(exp2_series)), W(exponent_field)(rounded));
}
#endif

/* The result has the sign of x, which settles expm1(-0). Near overflow the 1 no longer counts. */
FH_INLINE vfw W(expm1)(vfw x, vmw *hard)
{
    x = fw_max(W_CONSTANT(EXPM1_LOWEST), x);
    *hard = fw_beyond(x, W_CONSTANT(EXP_NORMAL));
    vfw y = pairw_round(W(expm1_sum)(W(expm1_expand)(x), true));
    return fw_from_bits(fw_bits(y) | fw_sign_bit(x));
}

FH_INLINE vfw W_HARD(expm1)(vfw x)
{
    return W_HARD(exp)(x);
}
