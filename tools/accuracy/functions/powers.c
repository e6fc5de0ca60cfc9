/* The scalar exponents that have formulas of their own. */
#include "function.h"

#define POWER(name, exponent)                                                                               \
    static int exact_##name(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode)                                     \
    {                                                                                                       \
        TEMPORARY(power);                                                                                   \
        mpfr_set_d(power, exponent, mode);                                                                  \
        return mpfr_pow(y, x, power, mode);                                                                 \
    }                                                                                                       \
    static long double wide_##name(long double x)                                                           \
    {                                                                                                       \
        return powl(x, exponent);                                                                           \
    }                                                                                                       \
    static double fast_##name(double x)                                                                     \
    {                                                                                                       \
        return pow(x, exponent);                                                                            \
    }                                                                                                       \
    FUNCTION(name, "aclnnPowTensorScalar", .exact = exact_##name, .wide = wide_##name, .fast = fast_##name, \
             .usual = {-10, 10}, .attributes = {exponent}, .half_bound = 0.501)

POWER(pow_half, 0.5)
POWER(pow_minus_half, -0.5)
POWER(pow_three, 3)
POWER(pow_four, 4)
POWER(pow_minus_two, -2)
