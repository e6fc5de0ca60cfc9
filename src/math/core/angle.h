/* Argument reduction for sin, cos and tan: x = n pi/2 + r with |r| about pi/4 at most, and r good to more
   than a word even where it cancels.

     reduce_angle_fw(x, turns)        for |x| <= ANGLE_LIMIT_Fw, and NaN
     reduce_huge_angle_f64(x, turns)  for every x; infinities give NaN

   Both first add `turns` quarter turns to x, so that a cosine is a sine with turns = 1. */
#pragma once

#include "math/constants/trigonometric.h"
#include "math/core/pair.h"

/* The two low bits of `quadrant` are n modulo 4. The others mean nothing. */
typedef struct angle_f32 {
    pair32 r;
    vu32 quadrant;
} angle_f32;

typedef struct angle_f64 {
    pair64 r;
    vu64 quadrant;
} angle_f64;

/* Up to here, n times the error of three words of pi/2 is far below every remainder, and the rounding of 2/pi
   keeps |r| within the range of the series. The limit is on n, so it serves for x too. */
#define ANGLE_LIMIT_F32 0x1p19f
#define ANGLE_LIMIT_F64 0x1p40

/* Adding this to a small number rounds it to an integer, which the low bits of the sum then hold. */
#define ANGLE_ROUNDER_F32 0x1.8p23f
#define ANGLE_ROUNDER_F64 0x1.8p52

#define FH_TEMPLATE "math/core/templates/angle.h"
#include "math/core/each_width.h"

/* Payne and Hanek's reduction. Write x = m 2^(step j), with j as large as leaves m an integer (or 0). Then
   x 2/pi = m c modulo 4, where c = 2^(step j) 2/pi modulo 4 is row j of a table. Returns j, and m in `x`. */
FH_INLINE vu64 split_huge_angle(vf64 *x, double smallest_integer, int log2_step)
{
    vf64 least = f64_of(smallest_integer);
    vu64 row = (f64_bits(f64_max(f64_abs(*x), least)) - f64_bits(least)) >> (52 + log2_step);
    *x = *x * f64_from_bits(f64_bits(f64_of(1.0)) - (row << (52 + log2_step)));
    return row;
}

/* x modulo 4, exactly, between -2 and 2. */
FH_INLINE vf64 modulo_four(vf64 x)
{
    return f64_fnma(f64_rint(x * 0.25), 4.0, x);
}

/* For an f32 in f64 lanes: x is n + f quarter turns, with n modulo 4. Returns f. As m < 2^40, two words of c
   leave 66 good bits. */
FH_INLINE vf64 reduce_huge_angle_f32w(vf64 x, vf64 *n)
{
    f64_row c = f64_lookup_row(quarter_turns_f32, 2, split_huge_angle(&x, 0x1p23, 4));
    vf64 nearest = f64_rint(x * c.first);
    *n = modulo_four(nearest);
    return f64_fma(x, c.second, f64_fms(x, c.first, nearest));
}

/* As m < 2^85, four words of c leave 128 good bits. Every product and sum above 2^-70 is exact. */
FH_INLINE angle_f64 reduce_huge_angle_f64(vf64 x, int turns)
{
    vf64 c0, c1, c2, c3;
    vu64 row = split_huge_angle(&x, 0x1p52, 5);
    f64_gather_pair(quarter_turns_f64, row + row, &c0, &c1);
    f64_gather_pair(quarter_turns_f64 + 2, row + row, &c2, &c3);
    pair64 p0 = pair64_product(x, c0), p1 = pair64_product(x, c1), p2 = pair64_product(x, c2);

    pair64 middle = pair64_sum(p0.lo, p1.hi), top = pair64_sum(modulo_four(p0.hi), middle.hi);
    vf64 n = f64_rint(top.hi);
    pair64 small = pair64_add_word(pair64_sum(middle.lo, p1.lo), p2.hi);
    small.lo += f64_fma(x, c3, p2.lo);
    pair64 fraction = pair64_add(pair64_ordered_sum(top.hi - n, top.lo), small);

    pair64 r = pair64_multiply(pair64_normalize(fraction), pair64_of(HALF_PI_HI_F64, HALF_PI_LO_F64));
    angle_f64 angle = {pair64_normalize(r), f64_bits(n + (ANGLE_ROUNDER_F64 + turns))};
    return angle;
}
