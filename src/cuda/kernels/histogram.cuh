/* histogram, without weights: `count` elements into `length` bins of f64 at `scratch`, which start as zeros.
   Counts are exact, so any order will do. With LOCAL bins a block first counts in shared memory. */
#include "math/real/order.h"

typedef operand0 elements;

KERNEL(histogram, FH_CUDA_THREADS)
{
    if (stopped(a))
        return;
    double low = 0, high = 0;
    if (RANGED) {
        low = load<double>(a.table, 0);
        high = load<double>(a.table, a.length);
        if (!(f64_abs(low) < F64_INFINITY && f64_abs(high) < F64_INFINITY))
            return fail(a, {0, low, high});
    }
    __shared__ unsigned counts[LOCAL + 1];
    for (int bin = threadIdx.x; LOCAL && bin < a.length; bin += FH_CUDA_THREADS)
        counts[bin] = 0;
    __syncthreads();
    for (Index i = blockIdx.x * FH_CUDA_THREADS + threadIdx.x; i < a.count;
         i += gridDim.x * FH_CUDA_THREADS) {
        const auto x = elements::cast(elements::get(a, place{}.moved(a, 0, i)));
        uint64_t bin = RANGED ? (uint64_t)histogram_edge(x, low, high, a.length) : (uint64_t)x;
        if (RANGED)
            bin = histogram_bin(x, bin, load<double>(a.table, bin), a.length);
        if (bin >= a.length) {
            if (!RANGED)
                fail(a);
        } else if (LOCAL) {
            atomicAdd(&counts[bin], 1U);
        } else {
            atomicAdd(global<double>(a.scratch + 8 * bin), 1.0);
        }
    }
    __syncthreads();
    for (int bin = threadIdx.x; LOCAL && bin < a.length; bin += FH_CUDA_THREADS)
        if (counts[bin])
            atomicAdd(global<double>(a.scratch + 8 * bin), (double)counts[bin]);
}
