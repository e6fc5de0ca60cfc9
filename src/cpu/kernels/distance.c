/* The loops of cpu/primitives/distance.h. */
#include "cpu/primitives/distance.h"

#include "cpu/device/isa.h"
#include "cpu/kernels/lanes.h"
#include "cpu/kernels/registers.h"
#include "math/real/linalg.h"

/* The vectors of each row whose totals fit the registers. */
enum { VECTORS = FH_REGISTERS / 8 };

/* The bits of magnitudes are in the order of their values, with NaN above. */
FH_INLINE vf64 include(fh_metric metric, vf64 total, vf64 difference)
{
    if (metric == FH_EUCLIDEAN)
        return f64_fma(difference, difference, total);
    vf64 size = f64_abs(difference);
    if (metric == FH_MANHATTAN)
        return total + size;
    return f64_select(i64_gt(u64_signed(f64_bits(size)), u64_signed(f64_bits(total))), size, total);
}

/* One vector of Euclidean distances again, where squares left the range. */
FH_OUTLINE vf64 rescaled(vf64 scale, const double *point, const double *panel, int64_t coordinates)
{
    vf64 total = {0};
    for (int64_t c = 0; c < coordinates; c++)
        total = include(FH_EUCLIDEAN, total, (point[c] - load_f64(panel + c * FH_PANEL)) * scale);
    return f64_sqrt(total) / scale;
}

FH_INLINE void measure(fh_metric metric, void *const *to, bool narrow, const double *const *points,
                       const double *panel, int64_t coordinates)
{
    for (int first = 0; first < FH_PANEL; first += VECTORS * F64_LANES) {
        vf64 total[FH_DISTANCE_ROWS][VECTORS] = {0};
        for (int64_t c = 0; c < coordinates; c++)
            EACH_OF (r, FH_DISTANCE_ROWS)
                EACH_OF (v, VECTORS)
                    total[r][v] =
                        include(metric, total[r][v],
                                points[r][c] - load_f64(panel + c * FH_PANEL + first + v * F64_LANES));
        EACH_OF (r, FH_DISTANCE_ROWS)
            EACH_OF (v, VECTORS) {
                vf64 distance = total[r][v];
                if (metric == FH_EUCLIDEAN)
                    distance = f64_sqrt(distance);
                int column = first + v * F64_LANES;
                if (metric == FH_EUCLIDEAN && !narrow && m64_any(~f64_eq(scale_for_squares(total[r][v]), 1)))
                    distance =
                        rescaled(scale_for_squares(total[r][v]), points[r], panel + column, coordinates);
                if (narrow)
                    store_f32w((float *)to[r] + column, distance);
                else
                    store_f64((double *)to[r] + column, distance);
            }
    }
}

#define LOOP(name, metric)                                                                                   \
    static void name(void *const to[FH_DISTANCE_ROWS], bool narrow,                                          \
                     const double *const points[FH_DISTANCE_ROWS], const double *panel, int64_t coordinates) \
    {                                                                                                        \
        measure(metric, to, narrow, points, panel, coordinates);                                             \
    }
LOOP(manhattan, FH_MANHATTAN)
LOOP(euclidean, FH_EUCLIDEAN)
LOOP(chebyshev, FH_CHEBYSHEV)

fh_distance_table FH_THIS_ISA(fh_distances) = {manhattan, euclidean, chebyshev};
