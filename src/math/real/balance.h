/* Scaling by powers of two, which keeps a factorisation clear of both ends of the range. Exponents are whole
   numbers held in f64. */
#pragma once

#include "math/core/element.h"
#include "math/core/rows.h"

/* floor(log2 |x|) + shift; `none` for zero, an infinity or NaN. */
FH_INLINE vf64 shifted_exponent_f64(vf64 x, vf64 shift, vf64 none)
{
    vf64 magnitude = f64_abs(x);
    vm64 subnormal = f64_lt(magnitude, 0x1p-1022);
    vu64 field = f64_bits(magnitude * f64_select(subnormal, 0x1p64, 1.0)) >> 52;
    vf64 biased = f64_from_bits(field | f64_bits(f64_of(0x1p52))) - 0x1p52;
    return f64_select(f64_gt(magnitude, 0.0) & f64_lt(magnitude, F64_INFINITY),
                      biased - f64_select(subnormal, 1087.0, 1023.0) + shift, none);
}

/* The shift that brings the largest exponent of a line to within `band` of 0. A line goes down only while its
   least element stays normal, unless its largest would be left without room to grow. `top` is the largest
   exponent of the dtype. */
FH_INLINE vf64 balancing_shift_f64(vf64 largest, vf64 least, vf64 band, vf64 top)
{
    vf64 down = f64_min(f64_max(band - largest, 1 - top - least), top - 16 - largest);
    vf64 up = f64_select(f64_gt(largest, -F64_INFINITY), -band - largest, 0.0);
    return f64_min(down, 0.0) + f64_max(up, 0.0);
}

/* The part of a shift that one multiplication can make, and 2 to that power. */
FH_INLINE vf64 shift_part(vf64 shift)
{
    return f64_max(f64_min(shift, 1022.0), -1022.0);
}

FH_INLINE vf64 shift_factor(vf64 part)
{
    return f64_from_bits(f64_bits(part + (0x1p52 + 1023)) << 52);
}

/* x 2^shift. The largest factor comes last, so that a subnormal result is rounded once. */
FH_INLINE vf64 shifted_f64(vf64 x, vf64 shift)
{
    vf64 last = shift_part(shift), middle = shift_part(shift - last),
         first = shift_part(shift - last - middle);
    return x * shift_factor(first) * shift_factor(middle) * shift_factor(last);
}

/* y 2^shift, where y is a result that was computed again with scaling. The first result stays if it is finite
   and the scaling took y out of the normal range, which begins at `least`. */
FH_INLINE vf64 shifted_or_first_f64(vf64 first, vf64 y, vf64 shift, vf64 least)
{
    vm64 normal = f64_le(least, f64_abs(y)) & f64_lt(f64_abs(y), F64_INFINITY);
    vf64 second = shifted_f64(y, shift);
    return f64_select(normal, second, f64_select(f64_lt(f64_abs(first), F64_INFINITY), first, second));
}
