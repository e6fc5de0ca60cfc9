/* The terms of losses, of a prediction x and a target t, and their gradients. f32 is computed in f64. */
#pragma once

#include "math/real/activation.h"

FH_INLINE vf64 squared_error_f32w(vf64 x, vf64 t)
{
    return (x - t) * (x - t);
}

FH_INLINE vf64 squared_error_f64(vf64 x, vf64 t)
{
    return round_unbounded(pair64_square(pair64_sum(x, -t)));
}
