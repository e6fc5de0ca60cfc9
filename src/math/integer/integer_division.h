/* Integer division, in float lanes. A quotient that is not whole lies at least 1 / |b| from the nearest
   integer, which is more than its rounding error if the dividend has fewer bits than the float.

   Dividing by zero gives -1 and leaves the dividend. The least value divided by -1 wraps round to itself. */
#pragma once

#include "math/core/element.h"
#include "math/simd/integer64.h"

/* For operands of up to 16 bits. */
FH_INLINE int32_t quotient_narrow(int32_t a, int32_t b, bool floored)
{
    int32_t by_zero = -(b == 0);
    float ratio = (float)a / (float)(b | by_zero);
    return (int32_t)(floored ? __builtin_floorf(ratio) : ratio) | by_zero;
}

FH_INLINE int32_t quotient_32(int32_t a, int32_t b, bool floored)
{
    int32_t by_zero = -(b == 0), undefined = by_zero | (-(a == INT32_MIN) & -(b == -1));
    double ratio = (double)a / (double)((b & ~undefined) - undefined);
    return (int32_t)(floored ? __builtin_floor(ratio) : ratio) | by_zero;
}

#define FH_QUOTIENT(a, b, floored) \
    (sizeof(T) < 4 ? quotient_narrow(a, b, floored) : quotient_32(a, b, floored))
#define FH_REMAINDER(a, b, floored) (T)((U)(a) - (U)FH_QUOTIENT(a, b, floored) * (U)(b))

typedef struct division64 {
    vu64 quotient, remainder;
} division64;

/* Of unsigned values up to 2^63, with b not 0. The reciprocal is too small by more than all rounding errors,
   so no step overshoots. The first leaves a quotient below 2^15, and the second one of 0 or 1. */
FH_INLINE division64 divide_magnitudes(vu64 a, vu64 b)
{
    vf64 reciprocal = (1 - 0x1p-50) / f64_from_u64(b);
    vu64 coarse = f64_to_u64(f64_trunc(f64_from_u64(a) * reciprocal)), left = a - coarse * b;
    vu64 fine = f64_to_small_i64(f64_trunc(f64_from_u64(left) * reciprocal));
    left -= u64_multiply_low(fine, b) + (u64_multiply_low(fine, b >> 32) << 32);
    vm64 once_more = ~i64_is_negative(left - b);
    division64 result = {coarse + fine - once_more, left - (b & once_more)};
    return result;
}

FH_INLINE division64 divide_any_64(vu64 a, vu64 b, bool floored)
{
    vm64 by_zero = u64_eq(b, 0), opposed = i64_is_negative(a ^ b);
    division64 result = divide_magnitudes(i64_magnitude(a), i64_magnitude(b) - by_zero);
    vm64 down = floored ? opposed & ~u64_eq(result.remainder, 0) : u64_of(0);
    result.quotient = (i64_negate_where(opposed, result.quotient) + down) | by_zero;
    result.remainder = (i64_negate_where(i64_is_negative(a), result.remainder) + (b & down)) | (a & by_zero);
    return result;
}

FH_INLINE division64 divide_64(vu64 a, vu64 b, bool floored)
{
    const uint64_t small = 1ULL << 50;
    if (m64_any(~u64_eq(((a + small) | (b + small)) >> 51, 0) | u64_eq(b, 0)))
        return divide_any_64(a, b, floored);
    vf64 x = f64_from_small_i64(a), y = f64_from_small_i64(b);
    vf64 quotient = floored ? f64_floor(x / y) : f64_trunc(x / y);
    division64 result = {f64_to_small_i64(quotient), f64_to_small_i64(f64_fnma(quotient, y, x))};
    return result;
}

#define div_trunc_i64(a, b) divide_64(a, b, false).quotient
#define div_floor_i64(a, b) divide_64(a, b, true).quotient
#define fmod_i64(a, b) divide_64(a, b, false).remainder
#define remainder_i64(a, b) divide_64(a, b, true).remainder

FH_INLINE vu64 addcdiv_i64(vu64 a, vu64 b, vu64 c, vu64 d)
{
    return a + div_trunc_i64(d * b, c);
}

/* To the nearest multiple of a positive `unit`; ties go to the even multiple. */
FH_INLINE vu64 round_to_multiple_i64(vu64 a, vu64 unit)
{
    division64 below = divide_64(a, unit, true);
    return a - below.remainder + (unit & u64_gt(2 * below.remainder + (below.quotient & 1), unit));
}

/* Division by a constant d >= 2 in lanes of w bits. With l = ceil(log2 d) and m = ceil(2^(w - 1 + l) / d),
   the quotient of n <= 2^(w - 1) is the upper half of n * m, shifted right by l - 1. A negative dividend is
   complemented before and after for the floor, and negated for truncation.

   Few targets shift 16-bit lanes by a vector of counts, so there `shift` is the factor 2^(16 - l). Bytes need
   no shift: their m is ceil(2^16 / d). */
FH_INLINE uint16_t multiply_high_16(uint16_t a, uint16_t b)
{
    return (uint16_t)((uint32_t)a * b >> 16);
}

FH_INLINE int8_t quotient_by_constant_8(int8_t a, uint16_t m, bool floored)
{
    uint8_t sign = (uint8_t) - (a < 0), carry = floored ? 0 : sign, n = (uint8_t)((a ^ sign) - carry);
    return (int8_t)(((uint8_t)multiply_high_16(n, m) ^ sign) - carry);
}

FH_INLINE int16_t quotient_by_constant_16(int16_t a, uint16_t m, uint16_t shift, bool floored)
{
    uint16_t sign = (uint16_t)(a >> 15), carry = floored ? 0 : sign;
    uint16_t high = multiply_high_16((uint16_t)((a ^ sign) - carry), m);
    return (int16_t)((multiply_high_16((uint16_t)(high + high), shift) ^ sign) - carry);
}

FH_INLINE vu32 quotient_by_constant_32(vu32 a, vu32 m, vu32 shift, bool floored)
{
    vu32 sign = i32_unsigned(u32_signed(a) >> 31), carry = floored ? u32_of(0) : sign;
    return ((u32_multiply_high((a ^ sign) - carry, m) >> shift) ^ sign) - carry;
}

FH_INLINE vu64 quotient_by_constant_64(vu64 a, vu64 m, vu64 shift, bool floored)
{
    vu64 sign = i64_is_negative(a), carry = floored ? u64_of(0) : sign;
    return ((u64_multiply_high((a ^ sign) - carry, m) >> shift) ^ sign) - carry;
}

#define div_trunc_by_constant_i32(a, m, shift) quotient_by_constant_32(a, m, shift, false)
#define div_floor_by_constant_i32(a, m, shift) quotient_by_constant_32(a, m, shift, true)
#define div_trunc_by_constant_i64(a, m, shift) quotient_by_constant_64(a, m, shift, false)
#define div_floor_by_constant_i64(a, m, shift) quotient_by_constant_64(a, m, shift, true)

/* Euclid's algorithm: on integers while they are too large for an f64, then with the nearest multiple at each
   step, which at least halves the remainder. */
FH_INLINE vu64 gcd_i64(vu64 a, vu64 b)
{
    a = i64_magnitude(a);
    b = i64_magnitude(b);
    while (m64_any(~u64_eq(b, 0) & ~u64_eq((a | b) >> 51, 0))) {
        vm64 done = u64_eq(b, 0);
        vu64 left = divide_magnitudes(a, b - done).remainder;
        a = u64_select(done, a, b);
        b = left;
    }
    vf64 x = f64_from_small_i64(a), y = f64_from_small_i64(b);
    for (vm64 going = f64_gt(y, 0.0); m64_any(going); going = f64_gt(y, 0.0)) {
        vf64 left = f64_abs(f64_fnma(f64_rint(x / y), y, x));
        x = f64_select(going, y, x);
        y = left; /* NaN once the lane is done */
    }
    return u64_select(u64_eq(b, 0), a, f64_to_small_i64(x));
}
