/* The part of math/core/angle.h that is the same in both widths. */

FH_INLINE vmw W(is_huge_angle)(vfw x)
{
    return fw_gt(fw_abs(x), W_CONSTANT(ANGLE_LIMIT));
}

/* The top bit of the exponent: set from 2 up, and in NaN. */
FH_INLINE vuw W(at_least_two)(vfw x)
{
    return fw_bits(x) & fw_bits(fw_of(2.0f));
}

/* Cody and Waite's reduction, which flags the lanes whose n passes the limit in `huge`. The first step is
   exact, and so is the difference that recovers what the second took away. Adding 0 to the second product,
   and negating the low word, keep both words of r at -0 for x = -0. A cosine adds a little more, which keeps
   its series clear of slow subnormal numbers. */
FH_INLINE W(angle) W(reduce_flagged_angle)(vfw x, int turns, vuw *huge)
{
    /* Scaled by this unit, at no cost, n passes the limit when a single bit is set. */
    vfw unit = fw_of(2 / W_CONSTANT(ANGLE_LIMIT));
    vfw rounder = (W_CONSTANT(ANGLE_ROUNDER) + (float)turns) * unit;
    vfw shifted = fw_fma(x, W_CONSTANT(TWO_OVER_PI) * unit, rounder), n = shifted - rounder;
    *huge = W(at_least_two)(n);
    vfw coarse = fw_fnma(n, W_CONSTANT(HALF_PI_HI) / unit, x), second = W_CONSTANT(HALF_PI_LO) / unit;
    vfw r = coarse - fw_fma(n, second, turns ? BY_WIDTH(0x1p-35f, 0x1p-80) : 0);
    vfw excess = fw_fma(n, W_CONSTANT(HALF_PI_REST) / unit, fw_fma(n, second, r - coarse));
    W(angle) angle = {{r, -excess}, fw_bits(shifted)};
    return angle;
}

FH_INLINE W(angle) W(reduce_angle)(vfw x, int turns)
{
    vuw huge;
    return W(reduce_flagged_angle)(x, turns, &huge);
}

/* A sign bit in the odd quadrants, and in the last two. */
FH_INLINE vuw W(odd_quadrant)(vuw quadrant)
{
    return quadrant << (FH_W - 1);
}

FH_INLINE vuw W(lower_half_plane)(vuw quadrant)
{
    return fw_sign_bit(fw_from_bits(quadrant << (FH_W - 2)));
}
