/* Double-word arithmetic: a number held as the unevaluated sum hi + lo, with about twice the precision of one
   word. Nothing here guards against overflow, and an infinite hi makes lo NaN.

   Each `w` stands for 32 and 64. Exact, barring underflow:
     pairw_of(hi, lo)              from its words; like the next three, it also takes scalars
     pairw_sum(a, b)               a + b, in 6 operations
     pairw_ordered_sum(a, b)       a + b in 3, if a is 0 or its exponent is at least b's
     pairw_product(a, b)           a * b, in 2
     pairw_normalize(x)            the same number with lo under half a unit of hi
     pairw_negate(x), pairw_flip(x, sign bits), pairw_scale(x, power of two), pairw_select(mask, x, y)
   To a few units of the low word; for sums, of the larger operand's low word:
     pairw_add, pairw_subtract, pairw_multiply, pairw_divide (x, y)
     pairw_add_ordered(x, y)       cheaper, if x.hi and y.hi are as for pairw_ordered_sum
     pairw_add_word, pairw_multiply_word (x, b)
     pairw_square(x), pairw_sqrt(x)   the latter for x > 0
   To one word:
     pairw_round(x)

   Results are not normalized, since most chains have no need: lo may be a few units of hi, and after a sum
   that cancels it may be as large as hi. Normalize such a sum before it goes into a product, quotient or
   root. */
#pragma once

#include "math/simd/simd.h"

#define pair32_of(hi, lo) pair32_of_vectors(f32_of(hi), f32_of(lo))
#define pair32_sum(a, b) pair32_sum_vectors(f32_of(a), f32_of(b))
#define pair32_ordered_sum(a, b) pair32_ordered_sum_vectors(f32_of(a), f32_of(b))
#define pair32_product(a, b) pair32_product_vectors(f32_of(a), f32_of(b))
#define pair64_of(hi, lo) pair64_of_vectors(f64_of(hi), f64_of(lo))
#define pair64_sum(a, b) pair64_sum_vectors(f64_of(a), f64_of(b))
#define pair64_ordered_sum(a, b) pair64_ordered_sum_vectors(f64_of(a), f64_of(b))
#define pair64_product(a, b) pair64_product_vectors(f64_of(a), f64_of(b))

#define FH_PAIR_EXACT(w)                                                                               \
    typedef struct pair##w {                                                                           \
        vf##w hi, lo;                                                                                  \
    } pair##w;                                                                                         \
    FH_INLINE pair##w pair##w##_of_vectors(vf##w hi, vf##w lo)                                         \
    {                                                                                                  \
        pair##w x = {hi, lo};                                                                          \
        return x;                                                                                      \
    }                                                                                                  \
    FH_INLINE vf##w pair##w##_round(pair##w x)                                                         \
    {                                                                                                  \
        return x.hi + x.lo;                                                                            \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_sum_vectors(vf##w a, vf##w b)                                          \
    {                                                                                                  \
        vf##w sum = a + b, b_part = sum - a;                                                           \
        return pair##w##_of_vectors(sum, (a - (sum - b_part)) + (b - b_part));                         \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_ordered_sum_vectors(vf##w a, vf##w b)                                  \
    {                                                                                                  \
        vf##w sum = a + b;                                                                             \
        return pair##w##_of_vectors(sum, (a - sum) + b);                                               \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_product_vectors(vf##w a, vf##w b)                                      \
    {                                                                                                  \
        vf##w product = a * b;                                                                         \
        return pair##w##_of_vectors(product, f##w##_fms(a, b, product));                               \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_normalize(pair##w x)                                                   \
    {                                                                                                  \
        return pair##w##_ordered_sum_vectors(x.hi, x.lo);                                              \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_negate(pair##w x)                                                      \
    {                                                                                                  \
        return pair##w##_of_vectors(-x.hi, -x.lo);                                                     \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_flip(pair##w x, vu##w bits)                                            \
    {                                                                                                  \
        return pair##w##_of_vectors(f##w##_flip(x.hi, bits), f##w##_flip(x.lo, bits));                 \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_scale(pair##w x, vf##w power)                                          \
    {                                                                                                  \
        return pair##w##_of_vectors(x.hi * power, x.lo * power);                                       \
    }                                                                                                  \
    FH_INLINE pair##w pair##w##_select(vm##w mask, pair##w x, pair##w y)                               \
    {                                                                                                  \
        return pair##w##_of_vectors(f##w##_select(mask, x.hi, y.hi), f##w##_select(mask, x.lo, y.lo)); \
    }

#define FH_PAIR_SUMS(w)                                              \
    FH_INLINE pair##w pair##w##_add(pair##w x, pair##w y)            \
    {                                                                \
        pair##w sum = pair##w##_sum_vectors(x.hi, y.hi);             \
        return pair##w##_of_vectors(sum.hi, sum.lo + (x.lo + y.lo)); \
    }                                                                \
    FH_INLINE pair##w pair##w##_add_ordered(pair##w x, pair##w y)    \
    {                                                                \
        pair##w sum = pair##w##_ordered_sum_vectors(x.hi, y.hi);     \
        return pair##w##_of_vectors(sum.hi, sum.lo + (x.lo + y.lo)); \
    }                                                                \
    FH_INLINE pair##w pair##w##_add_word(pair##w x, vf##w b)         \
    {                                                                \
        pair##w sum = pair##w##_sum_vectors(x.hi, b);                \
        return pair##w##_of_vectors(sum.hi, sum.lo + x.lo);          \
    }                                                                \
    FH_INLINE pair##w pair##w##_subtract(pair##w x, pair##w y)       \
    {                                                                \
        return pair##w##_add(x, pair##w##_negate(y));                \
    }

#define FH_PAIR_PRODUCTS(w)                                                                        \
    FH_INLINE pair##w pair##w##_multiply_word(pair##w x, vf##w b)                                  \
    {                                                                                              \
        pair##w product = pair##w##_product_vectors(x.hi, b);                                      \
        return pair##w##_of_vectors(product.hi, f##w##_fma(x.lo, b, product.lo));                  \
    }                                                                                              \
    FH_INLINE pair##w pair##w##_multiply(pair##w x, pair##w y)                                     \
    {                                                                                              \
        pair##w product = pair##w##_multiply_word(x, y.hi);                                        \
        return pair##w##_of_vectors(product.hi, f##w##_fma(x.hi, y.lo, product.lo));               \
    }                                                                                              \
    FH_INLINE pair##w pair##w##_square(pair##w x)                                                  \
    {                                                                                              \
        pair##w product = pair##w##_product_vectors(x.hi, x.hi);                                   \
        return pair##w##_of_vectors(product.hi, f##w##_fma(x.hi + x.hi, x.lo, product.lo));        \
    }                                                                                              \
    FH_INLINE pair##w pair##w##_divide(pair##w x, pair##w y)                                       \
    {                                                                                              \
        vf##w inverse = 1 / y.hi, quotient = x.hi * inverse;                                       \
        vf##w rest = f##w##_fnma(quotient, y.lo, f##w##_fnma(quotient, y.hi, x.hi) + x.lo);        \
        return pair##w##_of_vectors(quotient, rest * inverse);                                     \
    }                                                                                              \
    FH_INLINE pair##w pair##w##_sqrt(pair##w x)                                                    \
    {                                                                                              \
        vf##w root = f##w##_sqrt(x.hi);                                                            \
        return pair##w##_of_vectors(root, (f##w##_fnma(root, root, x.hi) + x.lo) / (root + root)); \
    }

FH_PAIR_EXACT(32)
FH_PAIR_EXACT(64)
FH_PAIR_SUMS(32)
FH_PAIR_SUMS(64)
FH_PAIR_PRODUCTS(32)
FH_PAIR_PRODUCTS(64)
#undef FH_PAIR_EXACT
#undef FH_PAIR_SUMS
#undef FH_PAIR_PRODUCTS
