/* CUDA C++ on the CPU: as much of it as the kernels use. One thread runs at a time, so atomics are plain. */
#include "machine.h"

#define __CUDACC__
#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __shared__ thread_local
#define __launch_bounds__(threads)

static const standin_machine *machine;
#define threadIdx (machine->thread)
#define blockIdx (machine->block)
#define gridDim (machine->grid)

#define FH_WATCH_ACCESS(address, size, alignment) machine->reach((unsigned long)(address), size, alignment)

static void __syncthreads()
{
    machine->meet(true, __builtin_return_address(0));
}

static void __syncwarp()
{
    machine->meet(false, __builtin_return_address(0));
}

static void __threadfence_system() {}

/* Returns look(the values of the warp's threads, or the block's). */
template <bool WHOLE_BLOCK, class T, class Look> static auto standin_share(T value, Look look)
{
    static T values[1024];
    values[threadIdx.x] = value;
    WHOLE_BLOCK ? __syncthreads() : __syncwarp();
    auto seen = look(values + (WHOLE_BLOCK ? 0 : threadIdx.x / 32 * 32));
    WHOLE_BLOCK ? __syncthreads() : __syncwarp();
    return seen;
}

static inline unsigned __shfl_xor_sync(unsigned, unsigned value, int bits)
{
    return standin_share<false>(value, [=](unsigned *warp) { return warp[threadIdx.x % 32 ^ bits]; });
}

static inline unsigned __ballot_sync(unsigned, bool vote)
{
    return standin_share<false>(vote, [](bool *warp) {
        unsigned votes = 0;
        for (int lane = 0; lane < 32; lane++)
            votes |= (unsigned)warp[lane] << lane;
        return votes;
    });
}

#define __popc __builtin_popcount
#define __umulhi(a, b) (unsigned)((unsigned long)(unsigned)(a) * (b) >> 32)

#define ATOMIC(name, value)                                                        \
    template <class T, class U> static T name(T *address, U operand, T other = {}) \
    {                                                                              \
        T old = *address;                                                          \
        *address = value;                                                          \
        return old;                                                                \
    }
ATOMIC(atomicAdd, old + operand)
ATOMIC(atomicAnd, (old & operand))
ATOMIC(atomicOr, old | operand)
ATOMIC(atomicExch, operand)
ATOMIC(atomicCAS, old == operand ? other : old)
#undef ATOMIC
