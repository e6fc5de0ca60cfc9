/* The part of math/real/reduction.h that is the same in both widths. */

FH_INLINE vmw W(is_finite)(vfw x)
{
    return fw_lt(fw_abs(x), (BY_WIDTH(F32_INFINITY, F64_INFINITY)));
}

FH_INLINE vfw W(finite_or_zero)(vfw x)
{
    return fw_from_bits(fw_bits(x) & W(is_finite)(x));
}

/* The maximum, with NaN above all numbers. fw_max already passes on a NaN in b, and all ones is a NaN. */
FH_INLINE vfw W(larger)(vfw a, vfw b)
{
#ifdef FH_ISA_AVX512 /* where a choice merges into the operation before it */
    return fw_select(fw_eq(a, a), fw_max(a, b), a);
#else
    return fw_from_bits(fw_bits(fw_max(a, b)) | fw_is_nan(a));
#endif
}

/* Whether x is above `best` in that order. No NaN is above another. */
FH_INLINE vmw W(beats)(vfw x, vfw best)
{
    return ~(fw_ge(best, x) | fw_is_nan(best));
}

/* e^(x - peak) as a term of a sum that holds e^0: the smallest terms are lost in it, so they need not be
   right. Nor need any be if the peak is not finite. */
FH_INLINE vfw W(exp_below)(vfw x, vfw peak)
{
    return W(exp_normal)(fw_max(x - peak, -W_CONSTANT(EXP_NORMAL)));
}

FH_INLINE vfw W(nan_to_zero)(vfw x)
{
    return fw_from_bits(fw_bits(x) & ~fw_is_nan(x));
}

/* A term of the Kullback-Leibler divergence, p (log p - log_q), which is 0 where p is. The low part of the
   logarithm outlives the cancellation. */
FH_INLINE vfw W(divergence)(vfw log_q, vfw p)
{
    pairw log = W(log_pair_any)(p);
    vfw special = W(log_special)(p, fw_of(0));
    vfw gap = fw_select(fw_eq(special, 0), (log.hi - log_q) + log.lo, special - log_q);
    return fw_select(fw_eq(p, 0), 0 - p * log_q, p * gap);
}

FH_INLINE vfw W(divergence_of_logs)(vfw log_q, vfw log_p)
{
    return W(exp_anywhere)(log_p) * (log_p - log_q);
}

/* e^d 2^64 for d <= 0, or 0 where e^d would round to that. The factor keeps these numerators of a softmax
   normal, so that only the quotient underflows. */
FH_INLINE vfw W(raised_exp)(vfw d)
{
    W(exp_reduced) e = W(exp_reduce)(d, fw_of(W_CONSTANT(EXP_ROUNDER) + 64));
    vfw power = W(add_exponent)(fw_horner(e.r, W(exp_series)), e.field);
    return fw_if_lt(BY_WIDTH(-105.0f, -746.0), d, power, 0);
}

/* From the maximum and the sum of e^(x - maximum). */
FH_INLINE vfw W(softmax)(vfw x, vfw peak, vfw sum)
{
    return fw_select(W(is_finite)(peak), W(raised_exp)(x - peak) / (sum * 0x1p64f), fw_of(F32_NAN));
}

FH_INLINE vfw W(softmax_less)(vfw x, vfw peak, vfw sum, vfw label)
{
    return W(softmax)(x, peak, sum) - label;
}

FH_INLINE vfw W(cross_entropy)(vfw x, vfw peak, vfw log_sum, vfw label)
{
    return label * ((peak - x) + log_sum);
}

FH_INLINE vfw W(standardized)(vfw x, vfw mean, vfw rstd, vfw weight, vfw bias)
{
    return fw_fma((x - mean) * rstd, weight, bias);
}
