/* The sigmoid of a complex number; complex_core.h gives the plan. */
#pragma once

#include "math/complex/complex_core.h"

/* Past this |x|, the sigmoid is 1 - e^-z or e^z. */
#define SIGMOID_LIMIT 150.0

#define FH_TEMPLATE "math/complex/templates/complex_sigmoid.h"
#include "math/core/each_precision.h"

FH_OUTLINE vcomplex sigmoid_c128_hard(vcomplex z)
{
    vcomplex near =
        sigmoid_from_c128(limit_f64(z.re, f64_of(SIGMOID_LIMIT)), cis_anywhere(pair64_of(0.5 * z.im, 0)));
    vcomplex far = exp_of_parts_anywhere(as_parts_c128(complex_of(-f64_abs(z.re), z.im)));
    far.re = f64_select(f64_lt(z.re, 0), far.re, 1 - far.re);
    return complex_select(f64_gt(f64_abs(z.re), SIGMOID_LIMIT), far, near);
}

#define sigmoid_c64_hard sigmoid_c128_hard
