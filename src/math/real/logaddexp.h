/* logaddexp and logaddexp2: the logarithm of a sum of two powers of e, or of 2 if `binary`.

   With m the larger argument and o the other, the result is m + log1p(e^(o - m)). Those terms cancel where
   e^m + e^o is close to 1, as for the logarithms of p and 1 - p. Such lanes are hard, and are taken as
   log1p(expm1(m) + e^o), with the sum in two words or, if it needs them, in three. The error is under 1 ULP
   unless the result is below 2^-80 |m|; then it is under 2^-133 |m|. */
#pragma once

#include "math/constants/logaddexp.h"
#include "math/core/exp_core.h"
#include "math/core/log_direct.h"
#include "math/core/log_short.h"
#include "math/core/triple.h"

/* The fast path follows o no further than this below m, which matters only to results under the second. */
#define LOGADDEXP_SPAN 500.0
#define LOGADDEXP_TINY 0x1p-400

/* From units of the base's logarithm to natural ones, and back. */
FH_INLINE pair64 logaddexp_to_natural(pair64 x, bool binary)
{
    return binary ? pair64_multiply(x, pair64_of(EXP_LN2_HI_F64, EXP_LN2_LO_F64)) : x;
}

FH_INLINE pair64 logaddexp_from_natural(pair64 x, bool binary)
{
    return binary ? pair64_multiply(x, pair64_of(EXP_LOG2E_HI_F64, EXP_LOG2E_LO_F64)) : x;
}

/* e^r - 1 for |r| < 3/4, by Taylor's series. Its last terms need only one word. */
FH_OUTLINE triple expm1_triple(triple r)
{
    enum { TERMS = FH_TERMS(inverse_factorials) / 3, WIDE_TERMS = 26 };
    const double *term = inverse_factorials + FH_TERMS(inverse_factorials) - 3;
    triple sum = triple_of(0.0, 0.0, 0.0);
    for (int k = TERMS; k > 0; k--) {
        if (k > WIDE_TERMS)
            sum.hi = f64_fma(sum.hi, r.hi + r.mid, term[0]);
        else
            sum = triple_fma(sum, r, triple_of(term[0], term[1], term[2]));
        term -= k > 1 ? 3 : 0;
    }
    return triple_fma(sum, r, triple_of(0.0, 0.0, 0.0));
}

/* expm1(m) + 2^lift e^o in three words, with e^o = 2^n (1 + expm1(r)). In base 2, m is reduced too: beside
   (-1, -1) the powers of two then cancel exactly, and leave the words for the square of the distance. */
FH_OUTLINE pair64 logaddexp_excess_triple(vf64 m, vf64 o, vf64 lift, bool binary)
{
    triple ln2 = triple_of(EXP_LN2_HI_F64, EXP_LN2_LO_F64, EXP_LN2_LOWEST_F64),
           zero = triple_of(0.0, 0.0, 0.0);
    vf64 n = f64_rint(o * (binary ? 1 : EXP_LOG2E_HI_F64));
    triple r = binary ? triple_fma(triple_of(o - n, 0.0, 0.0), ln2, zero)
                      : triple_fma(triple_of(-n, 0.0, 0.0), ln2, triple_of(o, 0.0, 0.0));
    vf64 whole = f64_rint(m * (binary ? 1.0 : 0.0)), share = two_to_f64(whole);
    triple natural_m =
        binary ? triple_fma(triple_of(m - whole, 0.0, 0.0), ln2, zero) : triple_of(m, 0.0, 0.0);
    triple power = triple_of(two_to_f64(n + lift), 0.0, 0.0);
    triple sum = triple_fma(power, triple_of(1.0, 0.0, 0.0), triple_of(share - 1, 0.0, 0.0));
    sum = triple_fma(triple_of(share, 0.0, 0.0), expm1_triple(natural_m), sum);
    return triple_to_pair(triple_fma(power, expm1_triple(r), sum));
}

/* For m from -3/2 to LOGADDEXP_TINY, and for arguments that are not finite. A tiny m has an equally tiny e^o,
   and all is linear in them: both are lifted clear of the subnormal range. The sum in pairs is good to 2^-60
   of |m| or of 1/64, whichever is less, and three words are used if it is under `share` of that. */
FH_OUTLINE vf64 logaddexp_hard(vf64 a, vf64 b, bool binary, double share)
{
    vf64 larger = f64_max(a, b), o = f64_max(f64_min(a, b), binary ? -1150.0 : -800.0);
    vf64 lift = f64_select(f64_lt(f64_abs(larger), 4 * LOGADDEXP_TINY), 200.0, 0.0);
    vf64 m = larger * two_to_f64(lift);

    exp_scaled e = exp_pair(logaddexp_to_natural(pair64_of(o, 0.0), binary));
    pair64 excess = pair64_add(expm1_pair(logaddexp_to_natural(pair64_of(m, 0.0), binary)),
                               pair64_scale(e.significand, two_to_f64(f64_max(e.n + lift, -1000.0))));
    excess = pair64_sum(excess.hi, excess.lo);
    vm64 cancels = f64_lt(f64_abs(excess.hi), share * f64_min(-m, 0x1p-6)) & f64_gt(m, -2.0);
    if (m64_any(cancels))
        excess = pair64_select(cancels, logaddexp_excess_triple(m, o, lift, binary), excess);
    pair64 logarithm = pair64_normalize(log1p_of_pair_f64(excess));
    vf64 y = pair64_round(logaddexp_from_natural(logarithm, binary)) * two_to_f64(-lift);

    if (binary)
        y = f64_select(f64_eq(a, b), a + 1, y); /* the one exact zero */
    y = f64_select(f64_eq(f64_abs(larger), F64_INFINITY), larger, y);
    return f64_select(f64_is_nan(a) | f64_is_nan(b), a + b, y);
}

/* The error of the term is under 2^-55 of itself, or of 1/16 if that is less. */
FH_INLINE vf64 logaddexp_long(vf64 a, vf64 b, bool binary, vm64 *hard)
{
    vf64 m = f64_max(a, b), o = f64_max(m - LOGADDEXP_SPAN, f64_min(b, a));
    pair64 e = exp_scaled_value(exp_pair(logaddexp_to_natural(pair64_sum(o, -m), binary)));
    log_begun_f64 begun = log1p_begin_f64(e.hi, false);
    begun.lo += e.lo / (e.hi + 1);
    pair64 term = logaddexp_from_natural(log_end_f64(begun), binary);
    vf64 y = pair64_round(pair64_add_word(term, m));
    *hard = ~f64_gt(f64_abs(y), f64_max(f64_min(0.625 * term.hi, 5.0 / 128), LOGADDEXP_TINY));
    return y;
}

FH_INLINE vf64 logaddexp_short(vf64 a, vf64 b, bool binary, vm64 *hard)
{
    vf64 distance = f64_min(200.0, f64_abs(a - b));
    vf64 term = log1p_short(exp_short_less(distance * (binary ? -EXP_LN2_HI_F64 : -1), 0));
    vf64 y = f64_fma(term, binary ? EXP_LOG2E_HI_F64 : 1, f64_max(a, b));
    *hard = ~f64_gt(f64_abs(y), term * (1.0 / 32));
    return y;
}

#define FH_LOGADDEXP(name, format, fast, binary, share)        \
    FH_INLINE vf64 name##_##format(vf64 a, vf64 b, vm64 *hard) \
    {                                                          \
        return fast(a, b, binary, hard);                       \
    }                                                          \
    FH_INLINE vf64 name##_##format##_hard(vf64 a, vf64 b)      \
    {                                                          \
        return logaddexp_hard(a, b, binary, share);            \
    }
FH_LOGADDEXP(logaddexp, f32w, logaddexp_short, false, 0x1p-32)
FH_LOGADDEXP(logaddexp, f64, logaddexp_long, false, 0x1p-5)
FH_LOGADDEXP(logaddexp2, f32w, logaddexp_short, true, 0x1p-32)
FH_LOGADDEXP(logaddexp2, f64, logaddexp_long, true, 0x1p-5)
#undef FH_LOGADDEXP
