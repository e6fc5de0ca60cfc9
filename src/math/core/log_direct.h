/* Logarithms that are rounded to one word, under 1 ULP. They take no division, and leave the divider to their
   caller. Each `w` stands for 32 and 64.

     log_begin_fw(x)          log x, for positive normal x
     log_begin_scaled_fw(x, k)   log(x / 2^k), with k in EXPONENT_UNITs
     log1p_begin_fw(x)        log(1 + x) for -1 < x < LOG_LIMIT_Fw; the sign of a zero is lost
     log_end_fw(begun)        the pair whose sum it is

   A caller may add a small term of its own to `lo` between the two steps. */
#pragma once

#include "math/constants/log_direct.h"
#include "math/core/log_core.h"

/* The number hi + lo + log(1 + r) - r. */
typedef struct log_begun_f32 {
    vf32 hi, lo, r;
} log_begun_f32;

typedef struct log_begun_f64 {
    vf64 hi, lo, r;
} log_begun_f64;

/* rest + r^2 P(r). Estrin's scheme shortens the chain, but stops before the first term, whose rounding
   counts. */
#define log_direct_tail(w, r, table, rest) \
    f##w##_fma((r) * (r), f##w##_fma(r, f##w##_estrin_from(r, (r) * (r), table, 1), (table)[0]), rest)

/* In f32 a polynomial on the whole of a binade is short enough. */
FH_INLINE log_begun_f32 log_begun_of_f32(vf32 k, vf32 f)
{
    pair32 head = add_ln2_f32(k, f);
    log_begun_f32 begun = {head.hi, head.lo, f};
    return begun;
}

FH_INLINE log_begun_f32 log_begin_scaled_f32(vf32 x, vf32 k)
{
    log_reduced_f32 reduced = log_reduce_f32(x);
    return log_begun_of_f32(reduced.k - k, reduced.f);
}

/* 1 + x = 2^k (1 + f) with f = x / 2^k - (1 - 1 / 2^k). That is exact while the 1 matters, except for the
   last bit of an x just under 1/2, where 1 / (1 + f) is about 1.4. A `coarse` x has no such bit. */
FH_INLINE log_begun_f32 log1p_begin_f32(vf32 x, bool coarse)
{
    vu32 field = binade_f32(x + 1, f32_of(LOG_START_F32));
    vf32 scale = f32_from_bits(f32_bits(f32_of(1)) - field), f = f32_fma(x, scale, scale - 1);
    log_begun_f32 begun = log_begun_of_f32(exponent_value_f32(field), f);
    if (!coarse)
        begun.lo = f32_fma(f32_fma(x, scale, (scale - 1) - f), 1.4f, begun.lo);
    return begun;
}

FH_INLINE pair32 log_end_f32(log_begun_f32 x)
{
    return pair32_of(x.hi, log_direct_tail(32, x.r, log_direct_f32, x.lo));
}

/* In f64, x = 2^k (1 + r) / inverse. The inverse comes from a table of 16, and has so few bits that r is
   exact. */
typedef struct log_step {
    vu64 field;
    vf64 inverse;
    pair64 log; /* of 1 / inverse */
} log_step;

FH_INLINE log_step log_step_of(vf64 x)
{
    vu64 bits = f64_bits(x) - f64_bits(f64_of(1 - 1.0 / 64));
    f64_row row = f64_lookup_row(log_steps, 4, bits >> 48);
    log_step step = {bits & f64_bits(f64_of(-F64_INFINITY)), row.third, {row.first, row.second}};
    return step;
}

/* The high words of ln 2 and of the table are multiples of 2^-42, so their sum is exact. */
FH_INLINE log_begun_f64 log_begun_of_f64(vf64 k, pair64 step, vf64 r)
{
    pair64 head = pair64_ordered_sum(f64_fma(k, LN2_COARSE * EXPONENT_UNIT_F64, step.hi), r);
    log_begun_f64 begun = {head.hi, head.lo + f64_fma(k, LN2_FINE * EXPONENT_UNIT_F64, step.lo), r};
    return begun;
}

FH_INLINE log_begun_f64 log_begin_scaled_f64(vf64 x, vf64 k)
{
    log_step step = log_step_of(x);
    vf64 r = f64_fms(f64_from_bits(f64_bits(x) - step.field), step.inverse, 1);
    return log_begun_of_f64(exponent_value_f64(step.field) - k, step.log, r);
}

/* What the rounding of 1 + x lost goes back into r, so that a small x is its own r. */
FH_INLINE log_begun_f64 log1p_begin_f64(vf64 x, bool coarse)
{
    (void)coarse;
    vf64 sum = x + 1, lost = x - (sum - 1);
    log_step step = log_step_of(sum);
    vf64 scale = f64_from_bits(f64_bits(step.inverse) - step.field);
    vf64 exact = f64_fms(sum, scale, 1), r = f64_fma(lost, scale, exact);
    log_begun_f64 begun = log_begun_of_f64(exponent_value_f64(step.field), step.log, r);
    begun.lo += f64_fma(lost, scale, exact - r);
    return begun;
}

FH_INLINE pair64 log_end_f64(log_begun_f64 x)
{
    return pair64_of(x.hi, log_direct_tail(64, x.r, log_direct_f64, x.lo));
}

#define log_begin_f32(x) log_begin_scaled_f32(x, f32_of(0))
#define log_begin_f64(x) log_begin_scaled_f64(x, f64_of(0))
