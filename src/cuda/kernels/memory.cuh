/* Aligned accesses to device memory, and moving values between threads. */
#pragma once

#include "math/core/polynomial.h"

template <class T, int N> struct pack {
    T at[N];
};

/* So many bytes as whole words, which is what makes the compiler move them in one access. */
template <int BYTES> struct alignas(BYTES < 16 ? BYTES : 16) raw {
    uint32_t word[BYTES / 4];
};
template <> struct raw<2> {
    uint16_t word;
};
template <> struct raw<1> {
    uint8_t word;
};

/* Every access passes through here, where a test can watch it. Addresses must stay pointers from the kernel's
   parameter on: that is how the compiler knows that they are global. (__cvta_global_to_generic of an integer
   can send NVRTC 13.0 into an endless loop.) */
template <class T> FH_INLINE T *global(char *address)
{
#ifdef FH_WATCH_ACCESS
    return (T *)FH_WATCH_ACCESS(address, sizeof(T), alignof(T));
#else
    return (T *)address;
#endif
}

template <class T> FH_INLINE T load(char *address, int64_t element = 0)
{
    const raw<sizeof(T)> bytes = *global<const raw<sizeof(T)>>(address + element * (int64_t)sizeof(T));
    return __builtin_bit_cast(T, bytes);
}

template <class T> FH_INLINE void store(char *address, int64_t element, T value)
{
    *global<raw<sizeof(T)>>(address + element * (int64_t)sizeof(T)) =
        __builtin_bit_cast(raw<sizeof(T)>, value);
}

/* The value of the thread whose number differs by these bits. The whole warp must call it. */
template <class T> FH_INLINE T exchange(T value, int bits)
{
    auto words = __builtin_bit_cast(raw<sizeof(T)>, value);
    FH_UNROLL
    for (int i = 0; i < (int)sizeof(T) / 4; i++)
        words.word[i] = __shfl_xor_sync(~0U, words.word[i], bits);
    return __builtin_bit_cast(T, words);
}

/* Joins the values of the threads whose numbers differ only in the bits from `near` up to, and not with,
   `far`. All of them get the result. The whole block must call it. */
template <int BLOCK, class T, class Join> FH_INLINE T join_threads(T value, int near, int far, Join join)
{
    for (; near < far && near < 32; near *= 2)
        value = join(value, exchange(value, near));
    if (near < far) {
        __shared__ T values[BLOCK];
        __syncthreads();
        values[threadIdx.x] = value;
        __syncthreads();
        int first = threadIdx.x & ~(far - near);
        value = values[first];
        for (int other = near; other < far; other += near)
            value = join(value, values[first + other]);
    }
    return value;
}

/* Joins the members of a pack in a tree. */
template <class T, int N, class Join> FH_INLINE T join_pack(pack<T, N> x, Join join)
{
    FH_UNROLL
    for (int half = N / 2; half > 0; half /= 2) {
        FH_UNROLL
        for (int j = 0; j < half; j++)
            x.at[j] = join(x.at[j], x.at[j + half]);
    }
    return x.at[0];
}
