/* What few targets have instructions for on 64-bit integer lanes: conversions to and from f64, and long
   products. Lanes are vu64 whatever their sign, so that they wrap round. */
#pragma once

#include "math/simd/simd.h"

#if defined(FH_ISA_AVX512) || defined(FH_ISA_NEON) || F64_LANES == 1
#define FH_CONVERTS_I64 /* to f64, in one instruction */
#endif

/* Adding this to an integer-valued f64 of magnitude up to 2^51 leaves the integer in the low bits of the
   sum. */
#define INTEGER_SHIFTER 0x1.8p52

FH_INLINE vf64 f64_from_small_i64(vu64 x)
{
    return f64_from_bits(x + f64_bits(f64_of(INTEGER_SHIFTER))) - INTEGER_SHIFTER;
}

FH_INLINE vu64 f64_to_small_i64(vf64 x)
{
    return f64_bits(x + INTEGER_SHIFTER) - f64_bits(f64_of(INTEGER_SHIFTER));
}

/* x - bias. Each half of x becomes the low bits of an f64, and only their sum rounds. */
FH_INLINE vf64 f64_from_biased_u64(vu64 x, double bias)
{
    vf64 high = f64_from_bits(x >> 32 | f64_bits(f64_of(0x1p84))) - (0x1p84 + 0x1p52 + bias);
    return high + f64_from_bits((x & 0xffffffffU) | f64_bits(f64_of(0x1p52)));
}

FH_INLINE vf64 f64_from_u64(vu64 x)
{
#ifdef FH_CONVERTS_I64
    return FH_CONVERT(vf64, x);
#else
    return f64_from_biased_u64(x, 0);
#endif
}

FH_INLINE vf64 f64_from_i64(vu64 x)
{
#ifdef FH_CONVERTS_I64
    return FH_CONVERT(vf64, u64_signed(x));
#else
    return f64_from_biased_u64(x ^ 1ULL << 63, 0x1p63);
#endif
}

/* An integer-valued f64 of either sign and of magnitude below 2^83, modulo 2^64. */
FH_INLINE vu64 f64_to_u64(vf64 x)
{
    const double shifter = INTEGER_SHIFTER * 0x1p32;
    vf64 high = x + shifter;
    return (f64_bits(high) << 32) + f64_to_small_i64(x - (high - shifter));
}

FH_INLINE vm64 i64_is_negative(vu64 x)
{
    return i64_gt(0, u64_signed(x));
}

FH_INLINE vu64 i64_negate_where(vm64 mask, vu64 x)
{
    return (x ^ mask) - mask;
}

FH_INLINE vu64 i64_magnitude(vu64 x)
{
    return i64_negate_where(i64_is_negative(x), x);
}

/* The upper 32 bits of the 64-bit product, from the even lanes and then the odd ones. */
FH_INLINE vu32 u32_multiply_high(vu32 a, vu32 b)
{
#if F32_LANES == 1
    return (vu32)(u64_multiply_low(a, b) >> 32);
#else
    vu64 even = u64_multiply_low((vu64)a, (vu64)b), odd = u64_multiply_low((vu64)a >> 32, (vu64)b >> 32);
    return (vu32)(even >> 32 | (odd & 0xffffffff00000000U));
#endif
}

/* The upper 64 bits of the 128-bit product. */
FH_INLINE vu64 u64_multiply_high(vu64 a, vu64 b)
{
    vu64 first = u64_multiply_low(a >> 32, b) + (u64_multiply_low(a, b) >> 32);
    vu64 second = u64_multiply_low(a, b >> 32) + (first & 0xffffffffU);
    return u64_multiply_low(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
}
