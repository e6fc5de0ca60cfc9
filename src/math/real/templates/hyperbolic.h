/* sinh and cosh, in both widths. */

/* With |x| = n ln 2 + r, up = 2^n / 2 and down = 2^-n / 2,
       cosh |x| = (up + down) cosh r + (up - down) sinh r,
       sinh |x| = (up - down) cosh r + (up + down) sinh r,
   which needs no division. `even` is cosh r - 1 and `odd` is sinh r - head. */
typedef struct W(hyperbolic_parts) {
    vfw up, down, head, even, odd;
} W(hyperbolic_parts);

FH_INLINE W(hyperbolic_parts) W(hyperbolic_reduce)(vfw x, vmw *hard)
{
    vfw a = fw_abs(x);
    *hard = fw_above(a, W_CONSTANT(HYPERBOLIC_NORMAL));
    W(exp_reduced) e = W(exp_reduce)(a, fw_of(W_CONSTANT(EXP_BIASED_ROUNDER) - 1));
    vuw one_half = fw_bits(fw_of(0.5f));
    vfw square = e.r * e.r;
    W(hyperbolic_parts)
    parts = {fw_from_bits(e.field), fw_from_bits(one_half + one_half - e.field), e.head,
             square * fw_horner(square, W(cosh_series)),
             fw_fma(square * e.r, fw_horner(square, W(sinh_series)), e.rest)};
    return parts;
}

/* e^|x| / 2, which is finite a little further than e^|x|. */
FH_OUTLINE vfw W_HARD(cosh)(vfw x)
{
    return W(exp_anywhere_times)(fw_abs(x), fw_of(-1.0f));
}

FH_INLINE vfw W_HARD(sinh)(vfw x)
{
    return fw_flip(W_HARD(cosh)(x), fw_sign_bit(x));
}

/* In f64 the two largest terms go into hi, whose rounding error joins the small terms. f32 keeps under 1 ULP
   without that, by too little to trust where every input cannot be tried. */
FH_INLINE vfw W(cosh)(vfw x, vmw *hard)
{
    W(hyperbolic_parts) p = W(hyperbolic_reduce)(x, hard);
    vfw sum = p.up + p.down, difference = p.up - p.down;
#if FH_W == 32
    return p.up + fw_fma(difference, p.head, p.down + fw_fma(sum, p.even, difference * p.odd));
#else
    vfw hi = fw_fma(difference, p.head, p.up), lo = fw_fma(difference, p.head, p.up - hi);
    return hi + (p.down + fw_fma(sum, p.even, fw_fma(difference, p.odd, lo)));
#endif
}

/* As cosh. Where `down` is too small to change `up`, its share, about -down (1 - r), is added by itself. */
FH_INLINE vfw W(sinh)(vfw x, vmw *hard)
{
    W(hyperbolic_parts) p = W(hyperbolic_reduce)(x, hard);
    vfw sum = p.up + p.down, kept = sum - p.up, difference = p.up - kept;
    vfw dropped = p.down - kept;
    vfw hi = fw_fma(sum, p.head, difference);
    vfw lo = fw_fma(sum, p.head, difference - hi) + fw_fms(dropped, p.head, dropped);
    vfw y = hi + fw_fma(difference, p.even, fw_fma(sum, p.odd, lo));
    return fw_flip(y, fw_sign_bit(x));
}
