/* The reducers of plan/primitives/reduce.h, on elements of type E. An element becomes a term; a few terms are
   joined as such, and then widened and joined to the total. `none` is the term that changes nothing. */
#pragma once

#include "math/real/reduction.h"

#define FOLD_FUNCTION __device__ __forceinline__

template <class T> struct limits {
    static constexpr bool is_signed = (T)-1 < 0;
    FH_INLINE T highest() { return (T)(UINT64_MAX >> (64 - 8 * sizeof(T) + is_signed)); }
    FH_INLINE T lowest() { return is_signed ? -highest() - 1 : 0; }
};
template <> struct limits<float> {
    FH_INLINE float highest() { return F32_INFINITY; }
    FH_INLINE float lowest() { return -F32_INFINITY; }
};
template <> struct limits<double> : limits<float> {
};

FH_INLINE fh_c128 operator+(fh_c128 x, fh_c128 y)
{
    return {x.re + y.re, x.im + y.im};
}

FH_INLINE fh_c128 operator*(fh_c128 x, fh_c128 y)
{
    return {f64_fms(x.re, y.re, x.im * y.im), f64_fma(x.im, y.re, x.re * y.im)};
}

template <class T> struct wider {
    typedef T type;
};
template <> struct wider<float> {
    typedef double type;
};

template <class T, class U = T> struct two {
    T first;
    U second;
};

/* A fold whose total is its first result. */
template <class Term, class Total = Term> struct simple_fold {
    typedef Term term;
    typedef Total total;
    FH_INLINE Total widen(Term x) { return x; }
    FH_INLINE two<Total> results(Total x, double, double) { return {x, x}; }
};

template <class E> struct sum_fold : simple_fold<E, typename wider<E>::type> {
    FH_INLINE E none() { return {}; }
    FH_INLINE E of(E x, double, Index) { return x; }
    template <class T> FOLD_FUNCTION T operator()(T x, T y) const { return x + y; }
};

template <class E> struct product_fold : simple_fold<E> {
    FH_INLINE E none() { return {1}; }
    FH_INLINE E of(E x, double, Index) { return x; }
    FOLD_FUNCTION E operator()(E x, E y) const { return x * y; }
};

template <class E> struct squares_fold : sum_fold<E> {
    FH_INLINE E of(E x, double, Index) { return x * x; }
};

template <class E> struct exponentials_fold : sum_fold<E> {
    FH_INLINE float of(float x, double centre, Index) { return exp_below_f32(x, (float)centre); }
    FH_INLINE double of(double x, double centre, Index) { return exp_below_f64(x, centre); }
};

template <class E> struct deviations_fold : simple_fold<fh_c128> {
    FH_INLINE term none() { return {}; }
    FH_INLINE term of(E x, double centre, Index)
    {
        double d = x - finite_or_zero_f64(centre);
        return {d, d * d};
    }
    FOLD_FUNCTION term operator()(term x, term y) const { return x + y; }
    FH_INLINE two<double> results(total sums, double centre, double n)
    {
        return {deviations_of(sums.re, sums.im, n), mean_of(sums.re, centre, n)};
    }
};

template <bool ALL> struct truth_fold : simple_fold<uint32_t> {
    FH_INLINE term none() { return ALL; }
    FH_INLINE term of(uint8_t x, double, Index) { return x != 0; }
    FOLD_FUNCTION term operator()(term x, term y) const { return ALL ? x & y : x | y; }
};
template <class E> using any_fold = truth_fold<false>;
template <class E> using all_fold = truth_fold<true>;

/* NaN is both the largest and the smallest. */
template <class E, bool LARGEST> struct extreme_fold : simple_fold<E> {
    FH_INLINE E none() { return LARGEST ? limits<E>::lowest() : limits<E>::highest(); }
    FH_INLINE E of(E x, double, Index) { return x; }
    FH_INLINE bool takes(E x, E best)
    {
        return LARGEST ? FH_TAKES_MAXIMUM(x, best) : FH_TAKES_MINIMUM(x, best);
    }
    FOLD_FUNCTION E operator()(E x, E y) const { return takes(y, x) ? y : x; }
};
template <class E> using maximum_fold = extreme_fold<E, true>;
template <class E> using minimum_fold = extreme_fold<E, false>;

template <class E> struct extremes_fold : simple_fold<two<E>> {
    FH_INLINE two<E> none() { return {minimum_fold<E>::none(), maximum_fold<E>::none()}; }
    FH_INLINE two<E> of(E x, double, Index) { return {x, x}; }
    FOLD_FUNCTION two<E> operator()(two<E> x, two<E> y) const
    {
        return {minimum_fold<E>()(x.first, y.first), maximum_fold<E>()(x.second, y.second)};
    }
    FH_INLINE two<E> results(two<E> x, double, double) { return x; }
};

/* A position as wide as the element, then the element. */
template <class E, int SIZE = sizeof(E)> struct located {
    typedef two<int32_t, E> type;
};
template <class E> struct located<E, 8> {
    typedef two<int64_t, E> type;
};

template <class E, bool LARGEST, class T = typename located<E>::type> struct position_fold : simple_fold<T> {
    typedef extreme_fold<E, LARGEST> order;
    typedef decltype(T::first) position;
    FH_INLINE T none() { return {limits<position>::highest(), order::none()}; }
    FH_INLINE T of(E x, double, Index i) { return {(position)i, x}; }
    FOLD_FUNCTION T operator()(T x, T y) const
    {
        return order::takes(y.second, x.second) && (y.first < x.first || !order::takes(x.second, y.second))
                   ? y
                   : x;
    }
    FH_INLINE T results(T x, double, double) { return x; }
};
template <class E> using argmax_fold = position_fold<E, true>;
template <class E> using argmin_fold = position_fold<E, false>;
