/* Integer arithmetic on the bits of floats, which for positive numbers are ordered as their values are and
   grow nearly as their logarithms do. Each `w` stands for 32 and 64.

     fw_above(a, limit)        the sign bit where a > limit or a is NaN, if the sign bit of a is clear
     fw_beyond(x, limit)       the same for |x|
     fw_outside(x, low, high)  the sign bit unless low <= x < high, for 0 <= low < high
     fw_rough_inverse(x)       1 / x to 5.1%, if that and x are positive and normal; a finite number for 0

   The first three mark hard lanes for less than a comparison costs, since a loop joins their bits directly.
 */
#pragma once

#include "math/simd/simd.h"

#define f32_above(a, limit) f32_sign_bit(f32_from_bits(f32_bits(f32_of(limit)) - f32_bits(a)))
#define f64_above(a, limit) f64_sign_bit(f64_from_bits(f64_bits(f64_of(limit)) - f64_bits(a)))
#define f32_beyond(x, limit) f32_beyond_vectors(x, f32_of(limit))
#define f64_beyond(x, limit) f64_beyond_vectors(x, f64_of(limit))
#define f32_outside(x, low, high) f32_outside_vectors(x, f32_of(low), f32_of(high))
#define f64_outside(x, low, high) f64_outside_vectors(x, f64_of(low), f64_of(high))

#define FH_BIT_TRICKS(w, of_one)                                                                \
    FH_INLINE vu##w f##w##_beyond_vectors(vf##w x, vf##w limit)                                 \
    {                                                                                           \
        return f##w##_sign_bit(f##w##_flip(x, f##w##_bits(limit) - f##w##_bits(x)));            \
    }                                                                                           \
    FH_INLINE vu##w f##w##_outside_vectors(vf##w x, vf##w low, vf##w high)                      \
    {                                                                                           \
        vu##w bits = f##w##_bits(x);                                                            \
        return f##w##_sign_bit(                                                                 \
            f##w##_from_bits((bits - f##w##_bits(low)) | (f##w##_bits(high) - 1 - bits)));      \
    }                                                                                           \
    FH_INLINE vf##w f##w##_rough_inverse(vf##w x)                                               \
    {                                                                                           \
        return f##w##_from_bits(f##w##_bits(f##w##_of(of_one)) + f##w##_bits(f##w##_of(1.0f)) - \
                                f##w##_bits(x));                                                \
    }
/* The inverse of 1 comes out as the low end of the error's range. */
FH_BIT_TRICKS(32, 0.9495f)
FH_BIT_TRICKS(64, 0.9495)
#undef FH_BIT_TRICKS
