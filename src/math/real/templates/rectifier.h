/* The part of math/real/rectifier.h that is the same in both widths. */

/* (c + 3) / 6 for |c| <= 3, as a pair. */
FH_INLINE pairw W(ramp)(vfw c)
{
    /* 6 times the rounded sixth is 1 + 2^-25 in f32, and 1 - 2^-54 in f64. */
    pairw sixth = pairw_of(BY_WIDTH(1.0f / 6, 1.0 / 6), BY_WIDTH(-0x1p-25f / 6, 0x1p-54 / 6));
    return pairw_multiply(pairw_ordered_sum(3.0f, c), sixth);
}

FH_INLINE vfw W(hardsigmoid)(vfw x)
{
    return pairw_round(W(ramp)(fw_min(3.0f, fw_max(-3.0f, x))));
}

/* From 3 up the ramp is exactly 1, and its low word is kept away from an infinite x. */
FH_INLINE vfw W(hardswish)(vfw x)
{
    x = fw_max(-3.0f, x);
    vfw c = fw_min(3.0f, x);
    pairw ramp = W(ramp)(c);
    return fw_from_bits(fw_bits(fw_fma(x, ramp.hi, c * ramp.lo)) | fw_sign_bit(x));
}

FH_INLINE vfw W(threshold)(vfw x, vfw limit, vfw value)
{
    return fw_select(fw_le(x, limit), value, x);
}

FH_INLINE vfw W(leaky_relu)(vfw x, vfw slope)
{
    return fw_select(fw_gt(x, 0), x, x * slope);
}
