/* Functions in f64 that are tabulated as one polynomial for each short interval, or piece. A table is made by
   piecewise_table in tools/sollya/fitting.sollya: plane p holds entries 2 p and 2 p + 1 of every piece.

   The argument must lie within the table in every lane; it must not be NaN. */
#pragma once

#include "math/core/pair.h"
#include "math/core/polynomial.h"

typedef struct piece {
    vu64 index;
    vf64 centre;
} piece;

/* Pieces centred on 0, step, 2 step and so on, for a step that is a power of two. */
FH_INLINE piece piece_of_step(vf64 a, double step)
{
    vf64 rounder = f64_of(0x1p52 * step), rounded = a + rounder;
    piece p = {f64_bits(rounded) - f64_bits(rounder), rounded - rounder};
    return p;
}

/* Pieces centred on the numbers from 1 up that have this many bits of fraction. */
FH_INLINE piece piece_of_binade(vf64 a, int bits)
{
    const uint64_t unit = (uint64_t)1 << (52 - bits);
    vu64 rounded = (f64_bits(a) + unit / 2) & -unit;
    piece p = {(rounded - f64_bits(f64_of(1.0))) >> (52 - bits), f64_from_bits(rounded)};
    return p;
}

/* The two entries in one plane. */
FH_INLINE pair64 piece_entries(const double *plane, piece p)
{
    pair64 entries;
    f64_gather_pair(plane, p.index, &entries.hi, &entries.lo);
    return entries;
}

/* The polynomial in t whose coefficients, lowest first, are the entries of the planes from `first` on. */
#define piece_polynomial(table, first, p, t) \
    piece_polynomial_of_planes((const double *)&(table), FH_TERMS((table)[0]), first, FH_TERMS(table), p, t)

FH_INLINE vf64 piece_polynomial_of_planes(const double *table, int stride, int first, int end, piece p,
                                          vf64 t)
{
    pair64 c = piece_entries(table + (long)(end - 1) * stride, p);
    vf64 sum = f64_fma(c.lo, t, c.hi), square = t * t;
    FH_UNROLL for (long plane = end - 2; plane >= first; plane--)
    {
        c = piece_entries(table + plane * stride, p);
        sum = f64_fma(sum, square, f64_fma(c.lo, t, c.hi));
    }
    return sum;
}
