/* distance. A warp takes ROWS of the first points against one panel of the second, of `length` coordinates.
   The axes are the panels, those bands of rows, and the batch. */
#include "cuda/kernels/folds.cuh"
#include "math/real/linalg.h"

enum { MANHATTAN, EUCLIDEAN, CHEBYSHEV };
constexpr int PANEL = FH_CUDA_WARP, WARPS = FH_CUDA_THREADS / PANEL;

FH_INLINE double include(double total, double difference)
{
    if (METRIC == EUCLIDEAN)
        return f64_fma(difference, difference, total);
    return METRIC == MANHATTAN ? total + f64_abs(difference)
                               : maximum_fold<double>()(total, f64_abs(difference));
}

/* The root of a total of squares, which is taken again if they left the range. */
FH_INLINE double root_of(Arguments a, double total, int64_t point, int64_t other)
{
    const double scale = scale_for_squares(total);
    if (sizeof(operand0::stored) == 4 || scale == 1)
        return f64_sqrt(total);
    total = 0;
    for (int64_t c = 0; c < a.length; c++)
        total = include(total, (load<double>(a.operand[1].address, point + c) -
                                load<double>(a.operand[2].address, other + c * PANEL)) *
                                   scale);
    return f64_sqrt(total) / scale;
}

KERNEL(distance, FH_CUDA_THREADS)
{
    if (stopped(a))
        return;
    const int64_t p = a.distance.p, q = a.distance.q, panels = a.axis[0].size;
    for (Index item = blockIdx.x * WARPS + threadIdx.x / PANEL; item < a.count; item += gridDim.x * WARPS) {
        const Index band = quotient(item, a.axis[0]), batch = quotient(band, a.axis[1]);
        const int64_t panel = item - band * panels, top = (band - batch * a.axis[1].size) * ROWS;
        const int64_t j = panel * PANEL + threadIdx.x % PANEL;
        if (j >= q || (CONDENSED && j <= top))
            continue;
        double totals[ROWS] = {};
        for (int64_t c = 0; c < a.length; c++) {
            const double other = load<double>(a.operand[2].address,
                                              ((batch * panels + panel) * a.length + c) * PANEL + j % PANEL);
            EACH (r, ROWS) {
                const int64_t point = batch * p + least<int64_t>(top + r, p - 1);
                totals[r] =
                    include(totals[r], load<double>(a.operand[1].address, point * a.length + c) - other);
            }
        }
        EACH (r, ROWS) {
            const int64_t i = top + r,
                          start = CONDENSED ? i * q - (i + 1) * (i + 2) / 2 : (batch * p + i) * q;
            if (i < (CONDENSED ? j : p))
                store<operand0::stored>(a.operand[0].address, start + j,
                                        METRIC == EUCLIDEAN
                                            ? root_of(a, totals[r], (batch * p + i) * a.length,
                                                      (batch * panels + panel) * a.length * PANEL + j % PANEL)
                                            : totals[r]);
        }
    }
}
