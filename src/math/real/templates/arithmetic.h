FH_INLINE vfw W(addcmul)(vfw a, vfw b, vfw c, vfw d)
{
    return fw_fma(d * b, c, a);
}

FH_INLINE vfw W(addcdiv)(vfw a, vfw b, vfw c, vfw d)
{
    return fw_fma(d, b / c, a);
}

/* From the nearer end, so that the weights 0 and 1 give the ends exactly. */
FH_INLINE vfw W(lerp)(vfw start, vfw end, vfw weight)
{
    vmw early = fw_lt(fw_abs(weight), 0.5F);
    return fw_fma(fw_select(early, weight, weight - 1), end - start, fw_select(early, start, end));
}
