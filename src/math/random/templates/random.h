/* The distributions of math/random/random.h that are alike in both widths. */

/* `last` is the largest result allowed: it keeps rounding, also to a narrower output, off the open end. */
FH_INLINE vfw W(uniform)(vfw word, vfw from, vfw width, vfw last)
{
    return fw_min(fw_fma(W(unit)(word), width, from), last);
}

FH_INLINE vfw W(exponential)(vfw word, vfw mean)
{
    return -mean * pairw_round(W(log_end)(W(log_begin)(W(open_unit)(word))));
}

/* Box and Muller: a radius whose square is exponential, times the cosine of a uniform angle. */
FH_INLINE vfw W(normal)(vfw radial, vfw angular, vfw mean, vfw deviation)
{
    vmw never;
    vfw radius = fw_sqrt(W(exponential)(radial, fw_of(2)));
    vfw angle = W(open_unit)(angular) * BY_WIDTH(3.14159265F, 3.141592653589793);
    return fw_fma(radius * W(cos)(angle, &never), deviation, mean);
}
