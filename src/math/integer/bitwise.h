/* Bitwise operations and shifts. On bools they are the logical operations. */
#pragma once

#include "math/core/element.h"

/* A count that is negative, or not below the width, shifts everything out. */
#define FH_SHIFT_LEFT(x, count) \
    (T)((U)(count) < 8 * sizeof(T) ? (U)(x) << ((U)(count) & (8 * sizeof(U) - 1)) : 0)

#define FH_SHIFT_RIGHT_UNSIGNED(x, count) \
    (T)((U)(count) < 8 * sizeof(T) ? (U)(x) >> ((U)(count) & (8 * sizeof(U) - 1)) : 0)

/* A negative count acts as 0, and a large one leaves the sign. A negative x is complemented before and
   after. */
#define FH_SIGN_MASK(x) ((x) >> (8 * sizeof(T) - 1))
#define FH_SHIFT_RIGHT_SIGNED(x, count) \
    (T)(FH_SHIFT_RIGHT_UNSIGNED((x) ^ FH_SIGN_MASK(x), (count) & ~FH_SIGN_MASK(count)) ^ FH_SIGN_MASK(x))
