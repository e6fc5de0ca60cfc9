/* Runs the program of a module on packs of elements. */
#pragma once

/* The results of a program, as they go to memory. */
template <int N> struct outputs {
#define OUTPUT_MEMBER(v) pack<operand##v::stored, N> out##v;
    EACH_OUTPUT(OUTPUT_MEMBER)

    __device__ __forceinline__ void deposit(Arguments a, const place &p) const
    {
#define DEPOSIT(v) operand##v::deposit(a, p, out##v);
        EACH_OUTPUT(DEPOSIT)
    }

    /* One element of each, in place of a pack. */
    __device__ __forceinline__ void put(Arguments a, const place &p) const
    {
#define PUT(v) operand##v::put(a, p, out##v.at[0]);
        EACH_OUTPUT(PUT)
    }
};

/* The inputs of a program, as they come from memory. Kernels fetch all that they will need before they use
   any, so that the loads are in flight together. */

template <int N> struct inputs {
#define MEMBER(v) pack<operand##v::stored, N> in##v;
    EACH_INPUT(MEMBER)

    __device__ __forceinline__ void fetch(Arguments a, const place &p, int axis = 0)
    {
#define FETCH(v) in##v = operand##v::fetch<N>(a, p, axis);
        EACH_INPUT(FETCH)
    }

    /* One element of each, in place of a pack. */
    __device__ __forceinline__ void get(Arguments a, const place &p)
    {
#define GET(v) in##v.at[0] = operand##v::get(a, p);
        EACH_INPUT(GET)
    }

    /* The first result, for element j. */
    __device__ __forceinline__ auto compute(Arguments a, int j) const
    {
#define NAME_INPUT(v) const auto x##v = in##v.at[j];
        EACH_INPUT(NAME_INPUT)
        PROGRAM
        return y0;
    }

    __device__ __forceinline__ outputs<N> results(Arguments a) const
    {
        outputs<N> y;
        EACH (j, N) {
            EACH_INPUT(NAME_INPUT)
            PROGRAM
#define KEEP(v) y.out##v.at[j] = y##v;
            EACH_OUTPUT(KEEP)
        }
        return y;
    }
};
