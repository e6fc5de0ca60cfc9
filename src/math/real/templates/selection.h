/* Where the plain minimum depends on the order of its arguments, they are two zeros or one is NaN. The union
   of the bits from both orders is then -0 or NaN. */
FH_INLINE vfw W(minimum)(vfw a, vfw b)
{
    return fw_from_bits(fw_bits(fw_min(a, b)) | fw_bits(fw_min(b, a)));
}

FH_INLINE vfw W(maximum)(vfw a, vfw b)
{
    return -W(minimum)(-a, -b);
}

/* `high` wins if the bounds cross. */
FH_INLINE vfw W(clamp)(vfw x, vfw low, vfw high)
{
    return W(minimum)(W(maximum)(x, low), high);
}
