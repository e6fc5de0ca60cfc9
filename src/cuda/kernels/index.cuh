/* index. Operand 0 is written and 1 read; the one that the index applies to has stride 0 in that dimension. A
   pack has one index. */
typedef operand0 written;
typedef operand1 source;
typedef operand2 indices;
typedef written::stored element;

#define GATHER 0
#define SCATTER_ADD 2
constexpr int BLOCK = FH_CUDA_THREADS, UNROLL = 4;

#if MODE == SCATTER_ADD
template <class T> FH_INLINE T sum_of(T x0, T x1)
{
    PROGRAM
    return (T)y0;
}

/* Swaps the word around the element until no other thread has come between. */
template <class T> FH_INLINE void add_atomically(char *address, T value)
{
    unsigned *word = global<unsigned>(address - (uint64_t)address % 4), seen = *(volatile unsigned *)word,
             assumed;
    const unsigned shift = (uint64_t)address % 4 * 8, mask = ~0U >> (32 - 8 * sizeof(T)) << shift;
    do {
        assumed = seen;
        const T old = __builtin_bit_cast(pack<T, 4 / sizeof(T)>, assumed >> shift).at[0];
        pack<T, 4 / sizeof(T)> sum = {{sum_of(old, value)}};
        seen = atomicCAS(word, assumed, (assumed & ~mask) | __builtin_bit_cast(unsigned, sum) << shift);
    } while (seen != assumed);
}

template <class T> FH_INLINE void add_to(char *address, T value)
{
    if constexpr (sizeof(T) < 4)
        add_atomically(address, value);
    else if constexpr (sizeof(T) == 4)
        atomicAdd(global<unsigned>(address), (unsigned)value);
    else
        atomicAdd(global<unsigned long long>(address), (unsigned long long)value);
}

FH_INLINE void add_to(char *address, double value)
{
    atomicAdd(global<double>(address), value);
}

/* The instruction flushes subnormals, which cannot matter beside a term of this size. */
FH_INLINE void add_to(char *address, float value)
{
    if (f32_abs(value) >= 0x1p-100F)
        atomicAdd(global<float>(address), value);
    else
        add_atomically(address, value);
}
#endif

/* The indices are `length` neighbours, from `table`. */
KERNEL(check, BLOCK)
{
    if (stopped(a))
        return;
    for (Index i = blockIdx.x * BLOCK + threadIdx.x; i < a.length; i += gridDim.x * BLOCK) {
        int64_t index = load<int64_t>(a.table, i);
        if ((uint64_t)index >= (uint64_t)a.check.bound)
            return fail(a, {index});
    }
}

KERNEL(move, BLOCK)
{
    if (stopped(a))
        return;
    const Index count = a.count;
    for (Index first = blockIdx.x * BLOCK * UNROLL + threadIdx.x; first < count;
         first += gridDim.x * BLOCK * UNROLL) {
        place p[UNROLL];
        pack<element, PACK> x[UNROLL];
        EACH (u, UNROLL) {
            p[u] = locate(a, 0, a.rank, least<Index>(first + u * BLOCK, count - 1), PACK);
            p[u].at[MODE == GATHER] += (Index)indices::get(a, p[u]) * (Index)a.index.stride;
        }
        EACH (u, UNROLL)
            x[u] = source::fetch<PACK>(a, p[u]);
        EACH (u, UNROLL)
            if (first + u * BLOCK < count)
#if MODE == SCATTER_ADD
                add_to(written::address(a, p[u]), x[u].at[0]);
#else
                written::deposit(a, p[u], x[u]);
#endif
    }
}
