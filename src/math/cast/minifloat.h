/* Conversions between f32 and the floats of 8 and 4 bits, one element at a time and without branches. */
#pragma once

#include "math/core/element.h"

/* A sign bit, an exponent and a fraction as in IEEE 754, with subnormals. Codes here are without the sign. */
typedef struct minifloat_format {
    int bits, fraction_bits, bias;
    float limit;      /* larger magnitudes are encoded as this is: as infinity, NaN or the largest number */
    int largest_code; /* of a number; those above are infinity if their fraction is 0, else NaN */
    int nan_code;     /* what NaN becomes */
} minifloat_format;

#define FORMAT_F16 FH_LITERAL(minifloat_format, 16, 10, 15, 65536, 0x7bff, 0x7e00)
#define FORMAT_E5M2 FH_LITERAL(minifloat_format, 8, 2, 15, 65536, 0x7b, 0x7f)
#define FORMAT_E4M3 FH_LITERAL(minifloat_format, 8, 3, 7, 480, 0x7e, 0x7f)
#define FORMAT_E2M1 FH_LITERAL(minifloat_format, 4, 1, 1, 6, 7, 0)
#define FORMAT_E1M2 FH_LITERAL(minifloat_format, 4, 2, 1, 1.75F, 7, 0)

enum { FLOAT_INFINITY_BITS = 0x7f800000, FLOAT_NAN_BITS = 0x7fc00000 };

FH_INLINE int32_t power_of_two_bits(int exponent)
{
    return (exponent + 127) << 23;
}

FH_INLINE int32_t float_magnitude_bits(float x)
{
    return (int32_t)(bits_of_float(x) & INT32_MAX);
}

/* To nearest, ties to even: adding a power of two leaves just the wanted bits at the bottom of the sum. */
FH_INLINE uint32_t minifloat_encode(float x, minifloat_format format)
{
    int32_t dropped = 23 - format.fraction_bits, least_normal = power_of_two_bits(1 - format.bias);
    int32_t magnitude = FH_LESSER(float_magnitude_bits(x), float_magnitude_bits(format.limit));
    int32_t power = FH_GREATER(magnitude, least_normal) & FLOAT_INFINITY_BITS,
            shifter = power + (dropped << 23);
    uint32_t significand = bits_of_float(float_of_bits(magnitude) + float_of_bits(shifter)) - shifter;
    uint32_t code = ((power - least_normal) >> dropped) + significand;
    code = float_magnitude_bits(x) > FLOAT_INFINITY_BITS ? (uint32_t)format.nan_code : code;
    return code | bits_of_float(x) >> 31 << (format.bits - 1);
}

FH_INLINE float minifloat_decode(uint32_t element, minifloat_format format)
{
    int32_t code = (int32_t)element & ((1 << (format.bits - 1)) - 1);
    float unit = float_of_bits(power_of_two_bits(1 - format.bias - format.fraction_bits));
    uint32_t normal = (code << (23 - format.fraction_bits)) + power_of_two_bits(-format.bias);
    uint32_t bits = code >> format.fraction_bits ? normal : bits_of_float((float)code * unit);
    bits |= code > format.largest_code ? FLOAT_INFINITY_BITS : 0;
    return float_of_bits(bits | element >> (format.bits - 1) << 31);
}

/* E8M0 is an f32's exponent field alone: 2^(code - 127), and NaN for 255. It has no sign and no zero. */
FH_INLINE uint32_t e8m0_encode(float x)
{
    int32_t magnitude = FH_LESSER(float_magnitude_bits(x), FLOAT_INFINITY_BITS);
    return magnitude == 1 << 22 ? 0 : (magnitude + (1 << 22)) >> 23;
}

FH_INLINE float e8m0_decode(int32_t code)
{
    return float_of_bits(code << 23 | (code == 0 || code == 255) << 22);
}

/* HiFloat8 (Luo et al., arXiv:2409.16626). After the sign, a prefix tells how the other bits are shared:

       prefix   |exponent|   exponent bits   fraction bits
       0001     0            0               3
       001      1            1               3
       01       2 to 3       2               3
       10       4 to 7       3               2
       11       8 to 15      4               1
       0000     the three bits m that follow give 2^(m - 23), or zero for m = 0

   The exponent's sign takes the place of its leading 1. Zero has no sign: 0x80 is NaN. The code of 1.5 * 2^15
   is infinity. */
enum { HIF8_NAN = 0x80, HIF8_INFINITY = 0x6f };

FH_INLINE float hif8_decode(int32_t element)
{
    int32_t code = element & 0x7f, width = (code >> 5) + (code >= 0x10), leading = 1 << width >> 1;
    int32_t fraction_bits = FH_LESSER(5 - width, 3), field = code >> fraction_bits & ((1 << width) - 1);
    int32_t exponent = field & leading ? -field : field | leading;
    uint32_t bits = power_of_two_bits(exponent) | (code << (23 - fraction_bits) & 0x7fffff);
    bits = code < 8 ? (uint32_t)power_of_two_bits(code - 23) : bits;
    bits = code == HIF8_INFINITY ? (uint32_t)FLOAT_INFINITY_BITS : bits;
    bits = code == 0 ? (uint32_t)(-(element >> 7) & FLOAT_NAN_BITS) : bits | (uint32_t)element >> 7 << 31;
    return float_of_bits(bits);
}

/* How many of an f32's fraction bits HiFloat8 has no room for, at an exponent of that magnitude. */
FH_INLINE int32_t hif8_dropped_bits(int32_t distance)
{
    return 20 + (distance > 3) + (distance > 7) + (distance > 15);
}

/* To nearest, ties away from zero. */
FH_INLINE uint32_t hif8_encode(float x)
{
    int32_t magnitude = float_magnitude_bits(x);
    int32_t bits = FH_LESSER(FH_GREATER(magnitude, power_of_two_bits(-22)), float_magnitude_bits(0x1.8p15F));
    int32_t dropped = hif8_dropped_bits(__builtin_abs((bits >> 23) - 127));
    bits = ((bits >> (dropped - 1)) + 1) >> 1 << dropped;

    int32_t exponent = (bits >> 23) - 127, distance = __builtin_abs(exponent);
    int32_t leading = distance > 7 ? 8 : distance > 3 ? 4 : FH_LESSER(distance, 2);
    int32_t prefix = distance > 7 ? 0x60 : FH_GREATER(leading << 4, 8);
    int32_t field = exponent < 0 ? distance : distance ^ leading;
    int32_t code = prefix | (field << 23 | (bits & 0x7fffff)) >> hif8_dropped_bits(distance);
    code = (distance > 15 ? exponent + 23 : code) | (int32_t)(bits_of_float(x) >> 31 << 7);
    code = magnitude < power_of_two_bits(-23) ? 0 : code;
    return magnitude > FLOAT_INFINITY_BITS ? HIF8_NAN : code;
}
