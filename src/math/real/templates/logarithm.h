/* The logarithms, in both widths. */

/* Each base has its own log_begin_scaled, and a last stage that rounds. */
FH_INLINE vfw W_FINISH(log)(W(log_begun) x)
{
    return pairw_round(W(log_end)(x));
}

#if FH_W == 32
/* whole + slope f, where `whole`, the logarithm of a power of two, is 0 or at least twice the other term if
   their signs differ, so that whole - hi is exact. */
FH_INLINE log_begun_f32 add_slope(vf32 whole, float slope_hi, float slope_lo, vf32 f)
{
    vf32 hi = f32_fma(f, slope_hi, whole);
    log_begun_f32 begun = {hi, f32_fma(f, slope_lo, f32_fma(f, slope_hi, whole - hi)), f};
    return begun;
}

FH_INLINE log_begun_f32 log2_begin_scaled_f32(vf32 x, vf32 k)
{
    log_reduced_f32 a = log_reduce_f32(x);
    return add_slope((a.k - k) * EXPONENT_UNIT_F32, LOG2_SLOPE_HI_F32, LOG2_SLOPE_LO_F32, a.f);
}

FH_INLINE log_begun_f32 log10_begin_scaled_f32(vf32 x, vf32 k)
{
    log_reduced_f32 a = log_reduce_f32(x);
    log_begun_f32 begun = add_slope((a.k - k) * (LOG10_STEP_HI_F32 * EXPONENT_UNIT_F32), LOG10_SLOPE_HI_F32,
                                    LOG10_SLOPE_LO_F32, a.f);
    begun.lo = f32_fma(a.k - k, LOG10_STEP_LO_F32 * EXPONENT_UNIT_F32, begun.lo);
    return begun;
}

FH_INLINE vf32 log2_f32_finish(log_begun_f32 x)
{
    return x.hi + log_direct_tail(32, x.r, log2_direct_f32, x.lo);
}

FH_INLINE vf32 log10_f32_finish(log_begun_f32 x)
{
    return x.hi + log_direct_tail(32, x.r, log10_direct_f32, x.lo);
}
#else
FH_INLINE vf64 log_times(log_begun_f64 x, double hi, double lo)
{
    pair64 y = log_end_f64(x);
    return f64_fma(y.hi, hi, f64_fma(y.lo, hi, y.hi * lo));
}

#define log2_begin_scaled_f64 log_begin_scaled_f64
#define log10_begin_scaled_f64 log_begin_scaled_f64

FH_INLINE vf64 log2_f64_finish(log_begun_f64 x)
{
    return log_times(x, LOG2_SLOPE_HI_F64, LOG2_SLOPE_LO_F64);
}

FH_INLINE vf64 log10_f64_finish(log_begun_f64 x)
{
    return log_times(x, LOG10_SLOPE_HI_F64, LOG10_SLOPE_LO_F64);
}
#endif

#define FH_LOGARITHM(name)                                                                                  \
    FH_INLINE W(log_begun) W_START(name)(vfw x, vmw * hard)                                                 \
    {                                                                                                       \
        *hard = fw_outside(x, W_CONSTANT(LOG_LEAST), F32_INFINITY);                                         \
        return W(name##_begin_scaled)(x, fw_of(0));                                                         \
    }                                                                                                       \
    FH_OUTLINE vfw W_HARD(name)(vfw x)                                                                      \
    {                                                                                                       \
        return W(log_special)(x,                                                                            \
                              W_FINISH(name)(W(name##_begin_scaled)(W(log_lift)(x), W(log_lifted_by)(x)))); \
    }
FH_LOGARITHM(log)
FH_LOGARITHM(log2)
FH_LOGARITHM(log10)
#undef FH_LOGARITHM

typedef struct W(log1p_begun) {
    W(log_begun) y;
    vfw x;
} W(log1p_begun);

FH_INLINE W(log1p_begun) W_START(log1p)(vfw x, vmw *hard)
{
    *hard = fw_outside(x + 1, W_CONSTANT(LOG_LEAST), W_CONSTANT(LOG_LIMIT));
    W(log1p_begun) begun = {W(log1p_begin)(x, false), x};
    return begun;
}

/* The result has the sign of x, a zero's included. */
FH_INLINE vfw W_FINISH(log1p)(W(log1p_begun) begun)
{
    return fw_from_bits(fw_bits(W_FINISH(log)(begun.y)) | fw_sign_bit(begun.x));
}

FH_OUTLINE vfw W_HARD(log1p)(vfw x)
{
    return W_HARD(log)(x + 1);
}

FH_INLINE vfw W(times_pair)(vfw x, pairw y)
{
    return fw_fma(x, y.hi, x * y.lo);
}

/* x times `logarithm`, which is that of `argument`; +0 where x is zero. */
FH_INLINE vfw W(times_log)(vfw x, vfw argument, pairw logarithm, vmw *hard)
{
    vfw product = W(times_pair)(x, logarithm);
    vmw nonzero = ~fw_eq(x, 0);
    *hard = W(not_invertible)(argument) |
            (nonzero & W(outside)(fw_abs(product), fw_of(W_CONSTANT(PRODUCT_LEAST)), fw_of(F32_INFINITY)));
    return fw_from_bits(fw_bits(product) & nonzero);
}

/* The same for any input. `rounded` is the logarithm in one word, special values included. */
FH_INLINE vfw W(times_any_log)(vfw x, vfw y, pairw logarithm, vfw rounded)
{
    vfw plain = x * rounded;
    vmw tiny = fw_lt(fw_abs(plain), W_CONSTANT(PRODUCT_LEAST));
    vfw product = W(times_pair)(x * fw_select(tiny, 0x1p64f, 1), logarithm) * fw_select(tiny, 0x1p-64f, 1);
    vmw ordinary = fw_lt(fw_abs(x), F32_INFINITY) & fw_lt(fw_abs(rounded), F32_INFINITY) & ~fw_eq(rounded, 0);
    return fw_select(fw_eq(x, 0) & ~fw_is_nan(y), 0, fw_select(ordinary, fw_copysign(product, plain), plain));
}

FH_INLINE vfw W(xlogy)(vfw x, vfw y, vmw *hard)
{
    return W(times_log)(x, y, W(log_pair)(y), hard);
}

FH_OUTLINE vfw W_HARD(xlogy)(vfw x, vfw y)
{
    pairw logarithm = W(log_pair_any)(y);
    return W(times_any_log)(x, y, logarithm, W(log_special)(y, pairw_round(logarithm)));
}

FH_INLINE vfw W(xlog1py)(vfw x, vfw y, vmw *hard)
{
    return W(times_log)(x, y + 1, W(log1p_pair)(y), hard);
}

FH_OUTLINE vfw W_HARD(xlog1py)(vfw x, vfw y)
{
    pairw logarithm = pairw_select(fw_gt(y, W_CONSTANT(LOG_LIMIT)), W(log_pair)(y), W(log1p_pair)(y));
    vfw rounded = fw_select(fw_eq(y, 0), y, W(log_special)(y + 1, pairw_round(logarithm)));
    return W(times_any_log)(x, y, logarithm, rounded);
}
