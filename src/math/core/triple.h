/* Triple-word arithmetic in f64, for the rare sums that cancel more bits than a pair has to spare. */
#pragma once

#include "math/core/pair.h"

/* The number hi + mid + lo. */
typedef struct triple {
    vf64 hi, mid, lo;
} triple;

#define triple_of(hi, mid, lo) triple_of_vectors(f64_of(hi), f64_of(mid), f64_of(lo))

FH_INLINE triple triple_of_vectors(vf64 hi, vf64 mid, vf64 lo)
{
    triple x = {hi, mid, lo};
    return x;
}

/* a b + c, not normalized, to about 2^-155 of the larger term. The upper two words are summed exactly. */
FH_OUTLINE triple triple_fma(triple a, triple b, triple c)
{
    pair64 first = pair64_product(a.hi, b.hi), top = pair64_sum(c.hi, first.hi);
    pair64 cross = pair64_add(pair64_product(a.hi, b.mid), pair64_product(a.mid, b.hi));
    pair64 middle = pair64_add(pair64_add_word(pair64_sum(first.lo, c.mid), top.lo), cross);
    vf64 lo = f64_fma(a.hi, b.lo, f64_fma(a.mid, b.mid, f64_fma(a.lo, b.hi, c.lo)));
    return triple_of(top.hi, middle.hi, middle.lo + lo);
}

/* The nearest pair, normalized, however far the words cancel. */
FH_INLINE pair64 triple_to_pair(triple x)
{
    pair64 upper = pair64_sum(x.hi, x.mid);
    return pair64_sum(upper.hi, upper.lo + x.lo);
}
