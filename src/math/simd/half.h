/* Conversions between f32 and the 16-bit floats: to nearest with ties to even, with subnormals. */
#pragma once

#include "math/core/rows.h"

#ifndef isa_u32_from_u16
#define isa_u32_from_u16(x) FH_CONVERT(vu32, x)
#define isa_u32_to_u16(x) FH_CONVERT(vu16h, x)
#endif

FH_INLINE vf32 f32_from_bf16(vu16h x)
{
    return f32_from_bits(isa_u32_from_u16(x) << 16);
}

FH_INLINE vu16h f32_to_bf16(vf32 x)
{
#ifdef isa_f32_to_bf16
    return isa_f32_to_bf16(x);
#else
    vu32 bits = f32_bits(x);
    vu32 rounded = u32_select(f32_is_nan(x), bits | 0x400000U, bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
    return isa_u32_to_u16(rounded);
#endif
}

FH_INLINE vf32 f32_from_f16(vu16h x)
{
#ifdef isa_f32_from_f16
    return isa_f32_from_f16(x);
#else
    vu32 bits = isa_u32_from_u16(x), magnitude = bits & 0x7fffU;
    vu32 normal = (magnitude << 13) + ((127U - 15U) << 23);
    normal |= u32_gt(magnitude, 0x7bffU) & 0x7f800000U;
    vf32 subnormal = f32_from_i32(u32_signed(magnitude)) * 0x1p-24F;
    return f32_flip(f32_select(u32_gt(magnitude, 0x3ffU), f32_from_bits(normal), subnormal),
                    (bits ^ magnitude) << 16);
#endif
}

FH_INLINE vu16h f32_to_f16(vf32 x)
{
#ifdef isa_f32_to_f16
    return isa_f32_to_f16(x);
#else
    /* Adding 2^13 times the power of two below the magnitude rounds it to 11 bits, which are then the low
       bits of the sum. Below 2^-14 that power stays fixed, which makes subnormals. 65536 comes out as
       infinity. */
    vf32 magnitude = f32_min(f32_abs(x), 65536.0F);
    vu32 power = f32_bits(f32_max(magnitude, 0x1p-14F)) & 0x7f800000U, shifter = power + (13U << 23);
    vu32 significand = f32_bits(magnitude + f32_from_bits(shifter)) - shifter;
    vu32 bits = ((power - ((127U - 14U) << 23)) >> 13) + significand;
    bits = u32_select(f32_is_nan(x), 0x7e00U, bits) | f32_sign_bit(x) >> 16;
    return isa_u32_to_u16(bits);
#endif
}
