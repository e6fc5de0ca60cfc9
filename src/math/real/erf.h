/* erf and erfc. */
#pragma once

#include "math/constants/erf.h"
#include "math/core/exp_core.h"
#include "math/core/piecewise.h"
#include "math/core/stages.h"

/* Near zero the polynomial adds only an eighth of the result to a itself. Further out, erf a = 1 - p^2, where
   the errors of p count less as it falls. Past 4, erf rounds to 1. */
FH_INLINE vf32 erf_f32(vf32 x)
{
    vf32 a = f32_min(4.0f, f32_abs(x));
    vf32 near = f32_fma(a, f32_horner(f32_series_square(a), erf_near), a);
    vf32 t = a - ERF_EDGE, root = f32_horner(t, erf_far);
    return f32_flip(f32_if_lt(a, ERF_EDGE, near, f32_fnma(root, root, 1.0f)), f32_sign_bit(x));
}

typedef struct erf_state_f64 {
    piece p;
    vf64 t, start;
    vu64 sign;
} erf_state_f64;

/* The table holds erf a - min(a, 15/16), which is at most an eighth of the result, so its rounding errors
   hardly count. Past 6, erf rounds to 1. */
FH_INLINE erf_state_f64 erf_f64_start(vf64 x, vu64 *hard FH_UNUSED)
{
    vf64 a = f64_min(f64_abs(x), 6.0);
    piece p = piece_of_step(a, 1.0 / 8);
    erf_state_f64 s = {p, a - p.centre, f64_min(15.0 / 16, f64_abs(x)), f64_sign_bit(x)};
    return s;
}

FH_INLINE vf64 erf_f64_finish(erf_state_f64 s)
{
    return f64_flip(s.start + piece_polynomial(erf_pieces, 0, s.p, s.t), s.sign);
}

#define erf_f64_hard FH_NEVER_HARD

/* Past this, erfc is zero to f32, even when multiplied by its argument. */
#define ERFC_SHORT_LIMIT 10.4f

/* erfc a for 0 <= a <= ERFC_SHORT_LIMIT, to 2^-26: e^(-a^2) times a rational function. */
FH_INLINE vf64 erfc_short(vf64 a)
{
    vf64 quotient = f64_horner(a, erfc_above) / f64_horner(a, erfc_below);
    return exp2_short_of_product(a * -EXP_LOG2E_HI_F64, a) * quotient;
}

/* erfc -x = 2 - erfc x. */
FH_INLINE vf32 erfc_f32(vf32 x)
{
    vf32 a = f32_min(ERFC_SHORT_LIMIT, f32_abs(x));
    vf32 y = f32_join(erfc_short(f32_low(a)), erfc_short(f32_high(a)));
    return f32_select(f32_is_negative(x), 2 - y, y);
}

/* Up to the first, erfc is normal; at the second it is zero, even when multiplied by its argument. */
#define ERFC_NORMAL 26.5
#define ERFC_VANISHED 27.9

FH_INLINE piece erfc_piece(vf64 a)
{
    return piece_of_binade(a + 1, 6);
}

/* ln erfc a = L - a^2 for 0 <= a <= ERFC_VANISHED, where L is tabulated by the piece of a + 1. It must be
   right to 2^-56 though it reaches 780: the square of the coarse part of a, and its difference with the
   coarse part of L, are exact, and all the rest is under 0.01. */
FH_INLINE pair64 log_erfc_in(piece p, pair64 a)
{
    const double rounder = 0x1p32;
    vf64 t = (a.hi - (p.centre - 1)) + a.lo;
    vf64 coarse = (a.hi + rounder) - rounder, fine = (a.hi - coarse) + a.lo;
    pair64 start = piece_entries(erfc_pieces[0], p);
    vf64 rest = f64_fma(piece_polynomial(erfc_pieces, 1, p, t), t, f64_fnma(fine, a.hi + coarse, start.lo));
    return pair64_of(f64_fnma(coarse, coarse, start.hi), rest);
}

FH_INLINE exp_scaled erfc_scaled(pair64 a)
{
    return exp_pair(log_erfc_in(erfc_piece(a.hi), a));
}

typedef struct erfc_located {
    piece p;
    vf64 a;
    vu64 sign;
} erfc_located;

FH_INLINE erfc_located erfc_f64_start(vf64 x, vu64 *hard)
{
    *hard = f64_beyond(x, ERFC_NORMAL);
    vf64 a = f64_min(f64_abs(x), ERFC_NORMAL);
    erfc_located located = {erfc_piece(a), a, f64_sign_bit(x)};
    return located;
}

/* erfc |x| = |power| e^(head + rest), where the power of two has the sign of x. */
typedef struct erfc_reduced {
    vf64 head, rest, power;
} erfc_reduced;

FH_INLINE erfc_reduced erfc_f64_advance(erfc_located s)
{
    pair64 logarithm = log_erfc_in(s.p, pair64_of(s.a, -0.0));
    vf64 rounded = f64_fma(logarithm.hi, EXP_LOG2E_HI_F64, EXP_BIASED_ROUNDER_F64);
    vf64 n = rounded - EXP_BIASED_ROUNDER_F64;
    erfc_reduced reduced = {f64_fma(n, -ERFC_LN2_HI, logarithm.hi), f64_fma(n, -ERFC_LN2_LO, logarithm.lo),
                            f64_from_bits(exponent_field_f64(rounded) + s.sign)};
    return reduced;
}

/* A series is quicker here than a second table. The head is a multiple of 2^-40, so 1 + head is exact. One
   place to the right, the sign bit is the 2 of 2 - erfc |x|. */
FH_INLINE vf64 erfc_f64_finish(erfc_reduced s)
{
    vf64 r = s.head + s.rest, square = r * r;
    vf64 y = (1 + s.head) + f64_fma(square, f64_estrin(r, square, erfc_exp_series), s.rest);
    return f64_fma(y, s.power, f64_from_bits(f64_sign_bit(s.power) >> 1));
}

FH_OUTLINE vf64 erfc_f64_hard(vf64 x)
{
    exp_scaled e = erfc_scaled(pair64_of(f64_min(f64_abs(x), ERFC_VANISHED), -0.0));
    return f64_select(f64_gt(x, 0), times_two_to_f64(e.significand.hi, e.n), f64_max(2.0, x));
}
