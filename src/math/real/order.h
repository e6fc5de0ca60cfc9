/* Sort keys: unsigned integers that order as their values do. Every NaN is the largest, and -0 equals +0. */
#pragma once

#include "math/core/rows.h"

/* From the bits of a float, given those of its sign and of infinity. */
#define FH_FLOAT_KEY(type, bits, sign, infinity)                                                    \
    FH_BLOCK({                                                                                      \
        type magnitude_ = (bits) & ~(type)(sign), negative_ = -(type)((bits) >= (sign));            \
        FH_YIELD magnitude_ > (infinity) ? (type)(2 * (type)(sign)-1)                               \
                                         : (type)((sign) + ((magnitude_ ^ negative_) - negative_)); \
    })

FH_INLINE uint32_t sort_key_f16(fh_f16 x)
{
    return FH_FLOAT_KEY(uint32_t, x, 0x8000U, 0x7c00U);
}
FH_INLINE uint32_t sort_key_bf16(fh_bf16 x)
{
    return FH_FLOAT_KEY(uint32_t, x, 0x8000U, 0x7f80U);
}

FH_INLINE uint32_t sort_key_f32(float x)
{
    uint32_t bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return FH_FLOAT_KEY(uint32_t, bits, 0x80000000U, 0x7f800000U);
}

FH_INLINE uint64_t sort_key_f64(double x)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return FH_FLOAT_KEY(uint64_t, bits, 0x8000000000000000U, 0x7ff0000000000000U);
}

#define FH_INTEGER_KEY(dtype, key, least)             \
    FH_INLINE fh_##key sort_key_##dtype(fh_##dtype x) \
    {                                                 \
        return (fh_##key)x - (fh_##key)(least);       \
    }
FH_INTEGER_KEY(u8, u32, 0)
FH_INTEGER_KEY(u16, u32, 0)
FH_INTEGER_KEY(u32, u32, 0)
FH_INTEGER_KEY(u64, u64, 0)
FH_INTEGER_KEY(i8, u32, INT8_MIN)
FH_INTEGER_KEY(i16, u32, INT16_MIN)
FH_INTEGER_KEY(i32, u32, INT32_MIN)
FH_INTEGER_KEY(i64, u64, INT64_MIN)

FH_INLINE uint32_t sort_key_b8(fh_b8 x)
{
    return x != 0;
}

/* The number of the edge that is nearest to x, among the lower edges of `bins` equal bins on [low, high];
   `bins` if x is outside. */
FH_INLINE double histogram_edge(double x, double low, double high, double bins)
{
    double scale = high - low > 0x1p1000 ? 0.5 : high - low < 0x1p-900 ? 0x1p200 : 1;
    double place = (x * scale - low * scale) * (bins / (high * scale - low * scale)) + 0.5, last = bins - 1;
    return ((x >= low) & (x <= high)) ? (place < last ? place : last) : bins;
}

/* The bin of x, from the number and the value of that edge. */
FH_INLINE int64_t histogram_bin(double x, int64_t nearest, double edge, int64_t bins)
{
    return nearest - ((x < edge) & (nearest < bins));
}
