/* Sums and extremes of five arguments, which take a list of tensors in a quarter of the passes. */
#pragma once

#include "math/real/selection.h"

#define FH_OF_FIVE(function, a, b, c, d, e) function(function(function(a, b), function(c, d)), e)

#define maximum5_f32(...) FH_OF_FIVE(maximum_f32, __VA_ARGS__)
#define maximum5_f64(...) FH_OF_FIVE(maximum_f64, __VA_ARGS__)
#define minimum5_f32(...) FH_OF_FIVE(minimum_f32, __VA_ARGS__)
#define minimum5_f64(...) FH_OF_FIVE(minimum_f64, __VA_ARGS__)
