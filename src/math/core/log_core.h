/* The logarithms in two words that other formulas are built on. Each `w` stands for 32 and 64.

     log_pair_fw(x)           log x, as a pair, for positive normal x
     log_pair_any_fw(x)       the same for subnormal x too
     log1p_pair_fw(x)         log(1 + x) for -1 < x <= LOG_LIMIT_Fw; the sign of a zero is lost
     log_of_pair_fw(x)        log_pair and log1p_pair of a normalized pair
     log1p_of_pair_fw(x)
     log_fine_fw(reduced)     a logarithm to 2^-33 or 2^-64, with lo a few units of hi
     log_special_fw(x, y)     log x where x is zero, negative, infinite or NaN, and y elsewhere

   The pairs have a relative error under 2^-26.5 or 2^-56. They are not normalized: lo is up to 2% of hi. */
#pragma once

#include "math/constants/log_core.h"

#define LOG_LEAST_F32 0x1p-126f
#define LOG_LEAST_F64 0x1p-1022
#define LOG_LIMIT_F32 0x1p126f
#define LOG_LIMIT_F64 0x1p1022

/* The signed integer that stands, unbiased, in the exponent field and the sign bit, as a multiple of
   EXPONENT_UNIT. Constants absorb the unit, which saves a shift. */
#define EXPONENT_UNIT_F32 0x1p-23f
#define EXPONENT_UNIT_F64 0x1p-52

FH_INLINE vf32 exponent_value_f32(vu32 field)
{
    return f32_from_i32(u32_signed(field));
}

FH_INLINE vf64 exponent_value_f64(vu64 field)
{
    return f64_from_exponent_field(field);
}

#define FH_TEMPLATE "math/core/templates/log_core.h"
#include "math/core/each_width.h"
