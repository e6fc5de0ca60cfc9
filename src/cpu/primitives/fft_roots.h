/* Roots of unity, for C and C++. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct fh_root {
    double re, im;
} fh_root;

/* e^(-2 pi i j / n) for 0 <= j < n. The angle is taken from the nearest axis, so that the axes are exact. */
static inline fh_root fh_root_of_unity(int64_t j, int64_t n)
{
    int64_t quarters = (4 * j + n / 2) / n;
    double angle = M_PI_2 * (double)(4 * j - quarters * n) / (double)n, c = cos(angle), s = sin(angle);
    const fh_root rotated[] = {{c, -s}, {-s, -c}, {-c, s}, {s, c}};
    return rotated[quarters % 4];
}
