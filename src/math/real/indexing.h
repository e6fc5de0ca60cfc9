/* Formulas for positions, and for the weights of resampling. */
#pragma once

#include "math/core/rows.h"

/* The cubic convolution kernel of Keys, with the parameter -3/4, at a distance from 0 to 2. The factored
   forms are exactly 0 at 1 and 2. */
FH_INLINE double cubic_weight_at(double x)
{
    return x <= 1 ? (x - 1) * ((1.25 * x - 1) * x - 1) : -0.75 * (x - 1) * (x - 2) * (x - 2);
}
