/* Includes the file that FH_TEMPLATE names twice, so that a complex formula is written once for c64 and c128.
   Its steps work on a `number`, which carries well over the precision of the result: one f64 word for c64,
   and a pair of them for c128. In that file C(name) is name_c64 or name_c128, and n_<operation> is as in
   pair.h:

     n_of(word), n_constant(hi, lo), n_product(word, word), n_sum(word, word)      make a number
     n_add, n_multiply, n_divide, n_add_word, n_multiply_word, n_square, n_sqrt
     n_scale(x, power of two), n_flip(x, sign bits), n_negate, n_select, n_normalize
     n_head(x), n_round(x)      the leading word; the nearest word, with the sign of a zero kept

   There is no include guard: every template needs its own pass. */
#include "math/core/pair.h"
#include "math/core/rows.h"

#ifndef BY_PRECISION
#define C(name) FH_PASTE(name##_, FH_COMPLEX)
#define BY_PRECISION(word, pair) FH_PASTE(FH_BY_PRECISION_, FH_COMPLEX)(word, pair)
#define FH_BY_PRECISION_c64(word, pair) word
#define FH_BY_PRECISION_c128(word, pair) pair

#define number BY_PRECISION(vf64, pair64)
#define n_of(a) BY_PRECISION(f64_of(a), pair64_of(a, -0.0))
#define n_constant(hi, lo) BY_PRECISION(f64_of(hi), pair64_of(hi, lo))
#define n_product(a, b) BY_PRECISION(((a) * (b)), pair64_product(a, b))
#define n_sum(a, b) BY_PRECISION(((a) + (b)), pair64_sum(a, b))
#define n_add(x, y) BY_PRECISION(((x) + (y)), pair64_add(x, y))
#define n_add_word(x, b) BY_PRECISION(((x) + (b)), pair64_add_word(x, f64_of(b)))
#define n_multiply(x, y) BY_PRECISION(((x) * (y)), pair64_multiply(x, y))
#define n_multiply_word(x, b) BY_PRECISION(((x) * (b)), pair64_multiply_word(x, b))
#define n_divide(x, y) BY_PRECISION(((x) * (1 / (y))), pair64_divide(x, y))
#define n_square(x) BY_PRECISION(((x) * (x)), pair64_square(x))
#define n_sqrt(x) BY_PRECISION(f64_sqrt(x), pair64_sqrt(x))
#define n_scale(x, power) BY_PRECISION(((x) * (power)), pair64_scale(x, f64_of(power)))
#define n_flip(x, bits) BY_PRECISION(f64_flip(x, bits), pair64_flip(x, bits))
#define n_negate(x) BY_PRECISION((-(x)), pair64_negate(x))
#define n_select(mask, x, y) BY_PRECISION(f64_select(mask, x, y), pair64_select(mask, x, y))
#define n_normalize(x) BY_PRECISION((x), pair64_normalize(x))
#define n_head(x) BY_PRECISION((x), (x).hi)
#define n_round(x) BY_PRECISION((x), pair64_round_signed(x))

/* 0 - lo is never -0, so a hi of -0 survives. */
FH_INLINE vf64 pair64_round_signed(pair64 x)
{
    return x.hi - (0 - x.lo);
}
#endif

#define FH_COMPLEX c64
#include FH_TEMPLATE
#undef FH_COMPLEX
#define FH_COMPLEX c128
#include FH_TEMPLATE
#undef FH_COMPLEX
#undef FH_TEMPLATE
