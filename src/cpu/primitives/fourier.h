/* What the two precisions of the fft primitive share. */
#pragma once

#include <math.h>

#include "math/core/rows.h"
#include "plan/plan.h"

/* e^(-2 pi i j / n) for 0 <= j < n. The angle is taken from the nearest axis, so that the axes are exact. */
static inline fh_c128 fh_root_of_unity(int64_t j, int64_t n)
{
    int64_t quarters = (4 * j + n / 2) / n;
    double angle = M_PI_2 * (double)(4 * j - quarters * n) / (double)n, c = cos(angle), s = sin(angle);
    const fh_c128 rotated[] = {{c, -s}, {-s, -c}, {-c, s}, {s, c}};
    return rotated[quarters % 4];
}

/* The primitive in f64 and c128. */
aclError fh_cpu_double_fft(const fh_view *out, const fh_view *in);
