/* Powers of real numbers and integers: pow, rsqrt, and short cuts for the usual fixed exponents. */
#pragma once

#include "math/constants/power.h"
#include "math/core/exp_core.h"
#include "math/core/log_core.h"
#include "math/core/rows.h"

/* e^x = 2^floor(n) significand, for a pair x whose lo is a few units of hi. `field` is that power for
   add_exponent. */
typedef struct pow_scaled_f32 {
    vf32 significand, n;
    vu32 field;
} pow_scaled_f32;
typedef struct pow_scaled_f64 {
    vf64 significand, n;
    vu64 field;
} pow_scaled_f64;

/* 1 + head is kept in two words, so that the errors before the last rounding add up to 1/4 ULP. */
FH_INLINE pow_scaled_f32 pow_exp_f32(pair32 x)
{
    exp_reduced_f32 e = exp_reduce_f32(x.hi, f32_of(EXP_ROUNDER_F32));
    vf32 rest = f32_fma(e.n, -EXP_LN2_LO_F32, x.lo), r = e.head + rest, square = r * r;
    pair32 line = pair32_ordered_sum(1.0f, e.head);
    vf32 series = f32_fma(r, f32_estrin_from(r, square, pow_series_f32, 1), pow_series_f32[0]);
    pow_scaled_f32 scaled = {line.hi + f32_fma(square, series, line.lo + rest), e.n, e.field};
    return scaled;
}

/* A step of ln 2 / 16, with every fourth of exp_powers. n keeps the fraction that the table stands for. */
FH_INLINE pow_scaled_f64 pow_exp_f64(pair64 x)
{
    vf64 rounded = f64_fma(x.hi, EXP_LOG2E_HI_F64, EXP_ROUNDER_F64 / 16), n = rounded - EXP_ROUNDER_F64 / 16;
    f64_row power = f64_lookup_row(exp_powers, 8, f64_bits(rounded));
    vf64 r = f64_fma(n, -EXP_LN2_HI_F64, x.hi) + f64_fma(n, -EXP_LN2_LO_F64, power.second + x.lo),
         square = r * r;
    vf64 growth = f64_fma(square, f64_estrin(r, square, pow_series_f64), r);
    pow_scaled_f64 scaled = {f64_fma(power.first, growth, power.first), n, f64_bits(rounded) >> 4 << 52};
    return scaled;
}

/* Halving and negating the bits of x gives a first guess, with an offset for which Newton's step needs no
   factor. Then, with e = 1 - x y^2, the root is y / sqrt(1 - e) = y + y (e / 2 + 3 e^2 / 8 + ...). Rounding x
   y costs just under 1/2 ULP. Every input that the guess does not suit leaves a correction that is large or
   NaN. */
FH_INLINE vf32 rsqrt_f32(vf32 x, vm32 *hard)
{
    vf32 guess = f32_from_bits(f32_bits(f32_of(RSQRT_OFFSET_F32)) - (f32_bits(x) >> 1));
    vf32 y = guess * f32_fnma(x * guess, guess, RSQRT_NEWTON_F32);
    vf32 e = f32_fnma(x * y, y, 1), correction = e * f32_horner(e, rsqrt_series_f32);
    *hard = ~f32_lt(correction, RSQRT_CORRECTION_LIMIT_F32);
    return f32_fma(y, correction, y);
}

/* The same, with an offset that confines x guess^2 most closely, to [3/4, 27/32]. Cut to half a word, y has
   an exact square. */
FH_INLINE vf64 rsqrt_f64(vf64 x, vm64 *hard)
{
    *hard = not_invertible_f64(x);
    vf64 guess = f64_from_bits(f64_bits(f64_of(0x1.4p511)) - (f64_bits(x) >> 1));
    vf64 better = guess * f64_horner(x * guess * guess, rsqrt_series_f64);
    vf64 y = f64_from_bits(f64_bits(better) & UINT64_MAX << 27), e = f64_fnma(x, y * y, 1);
    return f64_fma(y * e, f64_fma(e, 0.375, 0.5), y);
}

#define FH_TEMPLATE "math/real/templates/power.h"
#include "math/core/each_width.h"

#define pow_i8 pow_integer_f32
#define pow_u8 pow_integer_f32
#define pow_i16 pow_integer_f32
#define pow_i32 pow_integer_f32
#define pow_i64 pow_integer_f64

/* In f64 the square of an f32 is exact, and its small powers are normal. */
#define FH_SMALL_POWER(name, exponent, expression)                                \
    FH_INLINE vf64 name##_widened(vf64 x)                                         \
    {                                                                             \
        return expression;                                                        \
    }                                                                             \
    FH_OUTLINE vf32 name##_f32_hard(vf32 x)                                       \
    {                                                                             \
        return f32_join(name##_widened(f32_low(x)), name##_widened(f32_high(x))); \
    }                                                                             \
    FH_INLINE vf64 name##_f64_hard(vf64 x)                                        \
    {                                                                             \
        return pow_f64_hard(x, f64_of(exponent));                                 \
    }
FH_SMALL_POWER(pow_three, 3.0, (x * x) * x)
FH_SMALL_POWER(pow_four, 4.0, (x * x) * (x * x))
FH_SMALL_POWER(pow_minus_two, -2.0, 1 / (x * x))
#undef FH_SMALL_POWER
