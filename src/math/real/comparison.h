/* Comparisons and other predicates. a > b is b < a, so gt and ge have no kernels. */
#pragma once

#include "math/core/element.h"

/* An integer that is ordered as the 16-bit float is, and equal for both zeros. */
FH_INLINE int16_t half_order(uint16_t bits)
{
    int16_t magnitude = half_magnitude(bits);
    return (int16_t)((int16_t)bits < 0 ? -magnitude : magnitude);
}

#define FH_HALF_COMPARE(relation, infinity)                                       \
    ((half_order(a) relation half_order(b)) & (half_magnitude(a) <= (infinity)) & \
     (half_magnitude(b) <= (infinity)))
#define FH_HALF_EQ(infinity) FH_HALF_COMPARE(==, infinity)
#define FH_HALF_NE(infinity) (FH_HALF_EQ(infinity) ^ 1)
#define FH_HALF_LT(infinity) FH_HALF_COMPARE(<, infinity)
#define FH_HALF_LE(infinity) FH_HALF_COMPARE(<=, infinity)

#define FH_HALF_IS_FINITE(infinity) (half_magnitude(a) < (infinity))
#define FH_HALF_IS_INF(infinity) (half_magnitude(a) == (infinity))
#define FH_HALF_IS_POS_INF(infinity) (a == (infinity))
#define FH_HALF_IS_NEG_INF(infinity) (a == (HALF_SIGN_BIT | (infinity)))

#define FH_IS_CLOSE(x, y, relative, absolute, equal_nan)            \
    (((x) == (y)) | ((equal_nan) & (((x) != (x)) & ((y) != (y)))) | \
     ((FH_BUILTIN(fabs, (x) - (y)) < (T)F32_INFINITY) &             \
      (FH_BUILTIN(fabs, (x) - (y)) <= (absolute) + FH_BUILTIN(fabs, (relative) * (y)))))
