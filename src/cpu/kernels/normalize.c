/* The loops of cpu/primitives/normalize.h. */
#include "cpu/primitives/normalize.h"

#include "cpu/device/isa.h"
#include "cpu/kernels/lanes.h"
#include "math/real/reduction.h"

/* Stores `value`, an expression in x and its position i, for each vector x of each row r. The last vector may
   overlap the one before, so it is computed before anything is overwritten. */
#define ROW_LOOP(name, from, to, w, prepare, value)                                \
    static void name(const fh_row_job *given)                                      \
    {                                                                              \
        typedef fh_f##w real;                                                      \
        const fh_row_job job = *given;                                             \
        const int64_t last = job.in.columns - LANES_##from;                        \
        for (int64_t r = 0; r < job.in.rows; r++) {                                \
            const fh_##from *in = (const void *)(job.in.start + r * job.in.pitch); \
            fh_##to *out = (void *)(job.out.start + r * job.out.pitch);            \
            prepare;                                                               \
            int64_t i = last;                                                      \
            vf##w x = load_##from(in + i), at_last = (value);                      \
            _Pragma("GCC unroll 4") for (i = 0; i < last; i += LANES_##from)       \
            {                                                                      \
                __builtin_prefetch((const char *)(in + i) + job.ahead, 0, 2);      \
                x = load_##from(in + i);                                           \
                store_##to(out + i, value);                                        \
            }                                                                      \
            store_##to(out + last, at_last);                                       \
        }                                                                          \
    }

#define OF_ROW(name, w) const vf##w name = f##w##_of(((const real *)job.name##s)[job.one_row ? 0 : r])

/* A factor that a whole row shares is read again and again from one vector. */
#define FACTORS(name, w)                                                    \
    const real *name = (const void *)(job.name.start + r * job.name.pitch); \
    const vf##w shared_##name = f##w##_of(*(name));                         \
    const int64_t name##_mask = job.name.per_element ? -1 : 0;              \
    (name) = job.name.per_element ? (name) : (const real *)&shared_##name
#define FACTOR(name, w) load_f##w((name) + (i & name##_mask))

/* Changes no quotient of a softmax, but keeps its differences from being subnormal, which is slow. */
#define TINY 0x1p-100F

#define LOOPS(format, w)                                                                                    \
    ROW_LOOP(exponentiate_##format, format, f##w, w, OF_ROW(centre, w), raised_exp_f##w(x, centre + TINY))  \
    ROW_LOOP(scale_##format, f##w, format, w, OF_ROW(scale, w), (x * scale))                                \
    ROW_LOOP(standardize_##format, format, format, w, OF_ROW(gain, w); OF_ROW(centre, w); OF_ROW(scale, w); \
             OF_ROW(offset, w); FACTORS(weight, w);                                                         \
             FACTORS(bias, w), f##w##_fma(f##w##_fma(f##w##_fms(x, gain, centre), scale, offset),           \
                                          FACTOR(weight, w), FACTOR(bias, w)))
LOOPS(f16, 32)
LOOPS(bf16, 32)
LOOPS(f32, 32)
LOOPS(f64, 64)

#define STATISTICS(w, largest_rstd)                                                                          \
    static void invert_sums_##w(fh_row_statistics *s, int64_t n)                                             \
    {                                                                                                        \
        for (int64_t r = 0; r < n; r++) /* times 0, a centre that is not finite is NaN */                    \
            s->scales.f##w[r] = (fh_f##w)(1 / s->sums[r]) + s->centres.f##w[r] * 0;                          \
    }                                                                                                        \
    static void average_sums_##w(fh_row_statistics *s, int64_t n, double length)                             \
    {                                                                                                        \
        for (int64_t r = 0; r < n; r++)                                                                      \
            s->centres.f##w[r] = (fh_f##w)(s->sums[r] /= length);                                            \
    }                                                                                                        \
    static bool invert_squares_##w(fh_row_statistics *s, int64_t n, double length, double epsilon)           \
    {                                                                                                        \
        const double inverse = 1 / length;                                                                   \
        int hard = 0;                                                                                        \
        for (int64_t r = 0; r < n; r++) {                                                                    \
            double rest = s->sums[r] - s->centres.f##w[r], variance = s->squares[r] * inverse - rest * rest; \
            double rstd = 1 / __builtin_sqrt((variance < 0 ? 0 : variance) + epsilon);                       \
            s->squares[r] = rstd;                                                                            \
            s->scales.f##w[r] = (fh_f##w)rstd;                                                               \
            s->offsets.f##w[r] = (fh_f##w)(rest == 0 ? -0.0 : -rest * rstd);                                 \
            int easy = (rstd > 0) & (rstd < (largest_rstd)) & (__builtin_fabs(s->sums[r]) * rstd <= 2) &     \
                       (variance > -F64_INFINITY);                                                           \
            s->gains.f##w[r] = easy ? 1 : 0;                                                                 \
            hard |= !easy;                                                                                   \
        }                                                                                                    \
        return hard;                                                                                         \
    }
STATISTICS(32, 0x1p50)
STATISTICS(64, 0x1p450)

#define AT(format, w)                                                                     \
    [FH_DTYPE_##format] = {exponentiate_##format, scale_##format,   standardize_##format, \
                           invert_sums_##w,       average_sums_##w, invert_squares_##w}
fh_row_table FH_THIS_ISA(fh_rows) = {AT(f16, 32), AT(bf16, 32), AT(f32, 32), AT(f64, 64)};
