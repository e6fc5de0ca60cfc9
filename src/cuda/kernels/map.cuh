/* map, find and random. A thread takes UNROLL packs of PACK elements. FLAT is one axis, and only then is
   there a tail. With FINDS nothing is stored, but for the answer. */
#include "cuda/kernels/program.cuh"

FH_INLINE void announce(Arguments a)
{
    if constexpr (operand0::access == FH_SCALAR)
        fail(a);
    else
        store<uint8_t>(a.operand[0].address, 0, a.find.found);
}

FH_INLINE bool is_announced(Arguments a)
{
    if constexpr (operand0::access == FH_SCALAR)
        return *global<volatile uint64_t>(a.guard) > a.until;
    else
        return *global<volatile uint8_t>(a.operand[0].address) == a.find.found;
}

FH_INLINE void map_tail(Arguments a)
{
    place p = place{}.moved(a, 0, (Index)a.count * PACK + threadIdx.x);
    inputs<1> x;
    x.get(a, p);
#if FINDS
    if (x.compute(a, 0))
        announce(a);
#else
    x.results(a).put(a, p);
#endif
}

KERNEL(map, THREADS)
{
    if (stopped(a))
        return;
#if SHARED_TABLE
    EACH (i, (2 << 16) / 16 / THREADS)
        shared_table[i * THREADS + threadIdx.x] = load<raw<16>>(a.table, i * THREADS + threadIdx.x);
    __syncthreads();
#endif
    const Index count = a.count, step = gridDim.x * THREADS * UNROLL;
    for (Index first = blockIdx.x * THREADS * UNROLL + threadIdx.x; first < count; first += step) {
        place p[UNROLL];
        inputs<PACK> x[UNROLL];
        /* Past the end the last pack is read again, which keeps branches out of the loads. */
        EACH (u, UNROLL) {
            p[u] = locate(a, 0, FLAT ? 1 : a.rank, least<Index>(first + u * THREADS, count - 1), PACK);
            x[u].fetch(a, p[u]);
        }
#if FINDS
        bool found = false;
        EACH (u, UNROLL)
            EACH (j, PACK)
                found |= x[u].compute(a, j) != 0;
        if (found)
            announce(a);
        if (found || is_announced(a))
            return;
#else
        outputs<PACK> y[UNROLL];
        EACH (u, UNROLL)
            y[u] = x[u].results(a);
        EACH (u, UNROLL)
            if (first + u * THREADS < count)
                y[u].deposit(a, p[u]);
#endif
    }
    if (FLAT && PACK > 1 && blockIdx.x == 0 && threadIdx.x < a.tail)
        map_tail(a);
}
