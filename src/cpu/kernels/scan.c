/* The loops of cpu/primitives/scan.h. The compiler vectorises those across columns. */
#include "cpu/primitives/scan.h"

#include "base/macros.h"
#include "cpu/device/isa.h"
#include "cpu/kernels/lanes.h"
#include "math/real/reduction.h"

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Elements may lie at any alignment. */
#define LOOSE(type) __typeof__(type) __attribute__((aligned(1)))
#define ROW(block, r) (void *)(slab.block.start + (r)*slab.block.pitch)

typedef double four_f64 FH_VECTOR(32);
typedef float four_f32 FH_VECTOR(16);

#if defined(FH_ISA_AVX2) || defined(FH_ISA_AVX512) /* GCC would convert the halves apart */
#define WIDEN_f32(x) _mm256_cvtps_pd(x)
#else
#define WIDEN_f32(x) __builtin_convertvector(x, four_f64)
#endif

typedef int32_t four_i32 FH_VECTOR(16);

/* The running totals of four elements by themselves. */
#define FOUR_TOTALS(op, identity, from)                                 \
    ({                                                                  \
        const four_f64 none = {identity, identity, identity, identity}; \
        four_f64 a = WIDEN_f32(FH_LOAD(four_f32, from));                \
        a = a op __builtin_shufflevector(none, a, 0, 4, 2, 6);          \
        a op __builtin_shufflevector(none, a, 0, 1, 5, 5);              \
    })

/* Scans eight elements of f32 at a time, so that one operation in eight waits for the last. It stops before
   any eight that are `hard`: a mask, from four elements and their results. */
#define BY_EIGHTS(op, identity, hard)                                                                        \
    for (; i + 8 <= n; i += 8) {                                                                             \
        four_f64 low = FOUR_TOTALS(op, identity, x + i);                                                     \
        four_f64 high = FOUR_TOTALS(op, identity, x + i + 4) op low[3];                                      \
        four_f32 first = __builtin_convertvector(total op low, four_f32);                                    \
        four_f32 second = __builtin_convertvector(total op high, four_f32);                                  \
        if (any_of_four(hard(FH_LOAD(four_f32, x + i), first) | hard(FH_LOAD(four_f32, x + i + 4), second))) \
            break;                                                                                           \
        FH_STORE(four_f32, y + i, first);                                                                    \
        FH_STORE(four_f32, y + i + 4, second);                                                               \
        total = total op high[3];                                                                            \
    }

FH_INLINE bool any_of_four(four_i32 mask)
{
#if defined(FH_ISA_AVX2) || defined(FH_ISA_AVX512)
    return _mm_movemask_ps((__m128)mask);
#else
    return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

/* After a term that cancels the total, a smaller one counts that would be lost if added to it first. */
FH_INLINE four_i32 cancels(four_f32 x, four_f32 y)
{
    return ((four_i32)x & INT32_MAX) - (20 << 23) > ((four_i32)y & INT32_MAX);
}

/* Results that are normal in f32 show that no partial product has left the range of f64. */
FH_INLINE four_i32 is_not_normal(four_f32 x, four_f32 y)
{
    (void)x;
    four_i32 size = (four_i32)y & INT32_MAX;
    return (size < 1 << 23) | (size >= 255 << 23);
}

/* Slabs of 2, 3 or 4 columns get loops in which that number is a constant. */
#define NARROW_LOOPS(name, T, Total)                                                       \
    FH_INLINE void name##_of_width(const fh_scan_slab slab, bool by_rows, const int width) \
    {                                                                                      \
        const LOOSE(T) *x = ROW(in, 0);                                                    \
        LOOSE(T) *y = ROW(out, 0);                                                         \
        __typeof__(Total) *totals = slab.totals, held[4];                                  \
        if (by_rows) {                                                                     \
            INDEPENDENT                                                                    \
            for (int64_t r = 0; r < slab.in.rows; r++) {                                   \
                Total total = totals[r];                                                   \
                FH_UNROLL for (int64_t i = 0; i < width; i++) y[r * width + i] =           \
                    (T)(total += x[r * width + i]);                                        \
                totals[r] = total;                                                         \
            }                                                                              \
            return;                                                                        \
        }                                                                                  \
        FH_UNROLL for (int i = 0; i < width; i++) held[i] = totals[i];                     \
        for (int64_t r = 0; r < slab.in.rows; r++) {                                       \
            FH_UNROLL for (int64_t i = 0; i < width; i++) held[i] += x[r * width + i];     \
            FH_UNROLL for (int64_t i = 0; i < width; i++) y[r * width + i] = (T)held[i];   \
        }                                                                                  \
        FH_UNROLL for (int i = 0; i < width; i++) totals[i] = held[i];                     \
    }                                                                                      \
    static void name##_narrow(const fh_scan_slab *slab, bool by_rows)                      \
    {                                                                                      \
        if (slab->in.columns == 2)                                                         \
            name##_of_width(*slab, by_rows, 2);                                            \
        else if (slab->in.columns == 3)                                                    \
            name##_of_width(*slab, by_rows, 3);                                            \
        else                                                                               \
            name##_of_width(*slab, by_rows, 4);                                            \
    }
NARROW_LOOPS(sum_f32, float, double)
NARROW_LOOPS(sum_f64, double, double)
NARROW_LOOPS(sum_i64, uint64_t, uint64_t)

#define ARITHMETIC(name, T, Total, op, stretch, head)                      \
    typedef LOOSE(T) name##_element;                                       \
    static void name##_rows(const fh_scan_slab *given)                     \
    {                                                                      \
        const fh_scan_slab slab = *given;                                  \
        const int64_t n = slab.in.columns;                                 \
        for (int64_t r = 0; r < slab.in.rows; r++) {                       \
            const name##_element *x = ROW(in, r);                          \
            name##_element *y = ROW(out, r);                               \
            Total total = ((Total *)slab.totals)[r];                       \
            int64_t i = 0;                                                 \
            while (i < n) {                                                \
                head;                                                      \
                for (int64_t end = FH_MIN(i + (stretch), n); i < end; i++) \
                    y[i] = (T)(total = total op x[i]);                     \
            }                                                              \
            ((Total *)slab.totals)[r] = total;                             \
        }                                                                  \
    }                                                                      \
    static void name##_columns(const fh_scan_slab *given)                  \
    {                                                                      \
        const fh_scan_slab slab = *given;                                  \
        __typeof__(Total) *totals = slab.totals;                           \
        for (int64_t r = 0; r < slab.in.rows; r++) {                       \
            const name##_element *x = ROW(in, r);                          \
            name##_element *y = ROW(out, r);                               \
            INDEPENDENT                                                    \
            for (int64_t i = 0; i < slab.in.columns; i++)                  \
                y[i] = (T)(totals[i] = totals[i] op x[i]);                 \
        }                                                                  \
    }

/* Sums of f64 have no bits to spare, so they keep to the order of their terms. */
ARITHMETIC(sum_f32, float, double, +, 8, BY_EIGHTS(+, -0.0, cancels))
ARITHMETIC(sum_f64, double, double, +, n, )
ARITHMETIC(sum_c64, float _Complex, double _Complex, +, n, )
ARITHMETIC(sum_c128, double _Complex, double _Complex, +, n, )
ARITHMETIC(sum_i32, uint32_t, uint32_t, +, n, )
ARITHMETIC(sum_i64, uint64_t, uint64_t, +, n, )
ARITHMETIC(product_i32, uint32_t, uint32_t, *, n, )
ARITHMETIC(product_i64, uint64_t, uint64_t, *, n, )

/* A running product is total 2^exponent. The exponent is 0 while the total can do without it. */
typedef struct product {
    double total;
    int64_t exponent;
} product;

FH_INLINE int stays_in_range(double total, double x)
{
    double size = __builtin_fabs(total * x);
    return ((size > FH_LEAST_TOTAL) & (size < 1 / FH_LEAST_TOTAL)) | (total == 0) | (x == 0) |
           (total - total != 0);
}

FH_OUTLINE product times_apart(product p, double x)
{
    vf64 own = binary_exponent(f64_of(p.total)), other = binary_exponent(f64_of(x));
    vf64 total = times_two_to_f64(f64_of(p.total), -own) * times_two_to_f64(f64_of(x), -other);
    return (product){total[0], p.exponent + (int64_t)(own + other)[0]};
}

FH_INLINE double power_of_two(int64_t n)
{
    return FH_LOAD(double, &(int64_t){(n + 1023) << 52});
}

/* Multiplies the product by x, and returns its value. */
FH_INLINE double times(product *p, double x)
{
    enum { FAR = 2000 }; /* beyond which no total brings the product back into range */
    double size = __builtin_fabs(p->total * x);
    if (__builtin_expect(size > FH_LEAST_TOTAL && size < 1 / FH_LEAST_TOTAL, 1) ||
        stays_in_range(p->total, x))
        p->total *= x;
    else
        *p = times_apart(*p, x);
    if (__builtin_expect(p->exponent == 0, 1))
        return p->total;
    int64_t n = FH_MAX(FH_MIN(p->exponent, FAR), -FAR);
    return p->total * power_of_two(n / 2) * power_of_two(n - n / 2);
}

#define PRODUCT(name, T, head)                                             \
    typedef LOOSE(T) name##_element;                                       \
    static void name##_rows(const fh_scan_slab *given)                     \
    {                                                                      \
        const fh_scan_slab slab = *given;                                  \
        const int64_t n = slab.in.columns;                                 \
        for (int64_t r = 0; r < slab.in.rows; r++) {                       \
            const name##_element *x = ROW(in, r);                          \
            name##_element *y = ROW(out, r);                               \
            product p = {((double *)slab.totals)[r], slab.places[r]};      \
            for (int64_t i = 0; i < n;) {                                  \
                if (p.exponent == 0) {                                     \
                    double total = p.total;                                \
                    head;                                                  \
                    p.total = total;                                       \
                }                                                          \
                for (int64_t end = FH_MIN(i + 32, n); i < end; i++)        \
                    y[i] = (T)times(&p, x[i]);                             \
            }                                                              \
            ((double *)slab.totals)[r] = p.total;                          \
            slab.places[r] = p.exponent;                                   \
        }                                                                  \
    }                                                                      \
    static void name##_columns(const fh_scan_slab *given)                  \
    {                                                                      \
        const fh_scan_slab slab = *given;                                  \
        double *totals = slab.totals;                                      \
        for (int64_t r = 0; r < slab.in.rows; r++) {                       \
            const name##_element *x = ROW(in, r);                          \
            name##_element *y = ROW(out, r);                               \
            int64_t hard = 0;                                              \
            for (int64_t i = 0; i < slab.in.columns; i++)                  \
                hard |= slab.places[i] | !stays_in_range(totals[i], x[i]); \
            for (int64_t i = 0; hard && i < slab.in.columns; i++) {        \
                product p = {totals[i], slab.places[i]};                   \
                y[i] = (T)times(&p, x[i]);                                 \
                totals[i] = p.total;                                       \
                slab.places[i] = p.exponent;                               \
            }                                                              \
            if (hard)                                                      \
                continue;                                                  \
            INDEPENDENT                                                    \
            for (int64_t i = 0; i < slab.in.columns; i++)                  \
                y[i] = (T)(totals[i] *= x[i]);                             \
        }                                                                  \
    }
PRODUCT(product_f32, float, BY_EIGHTS(*, 1, is_not_normal))
PRODUCT(product_f64, double, )

typedef LOOSE(int64_t) place;

#define EXTREME(name, T, takes)                               \
    typedef LOOSE(T) name##_element;                          \
    static void name##_rows(const fh_scan_slab *given)        \
    {                                                         \
        const fh_scan_slab slab = *given;                     \
        for (int64_t r = 0; r < slab.in.rows; r++) {          \
            const name##_element *x = ROW(in, r);             \
            name##_element *y = ROW(out, r);                  \
            place *where = ROW(positions, r);                 \
            T best = ((T *)slab.totals)[r];                   \
            int64_t met = slab.places[r];                     \
            for (int64_t i = 0; i < slab.in.columns; i++) {   \
                if (__builtin_expect(takes(x[i], best), 0)) { \
                    best = x[i];                              \
                    met = slab.position + i;                  \
                }                                             \
                y[i] = best;                                  \
                where[i] = met;                               \
            }                                                 \
            ((T *)slab.totals)[r] = best;                     \
            slab.places[r] = met;                             \
        }                                                     \
    }                                                         \
    static void name##_columns(const fh_scan_slab *given)     \
    {                                                         \
        const fh_scan_slab slab = *given;                     \
        __typeof__(T) *best = slab.totals;                    \
        for (int64_t r = 0; r < slab.in.rows; r++) {          \
            const name##_element *x = ROW(in, r);             \
            name##_element *y = ROW(out, r);                  \
            place *where = ROW(positions, r);                 \
            INDEPENDENT                                       \
            for (int64_t i = 0; i < slab.in.columns; i++) {   \
                T next = x[i], held = best[i];                \
                int64_t met = slab.places[i];                 \
                int taken = takes(next, held);                \
                met = taken ? slab.position + r : met;        \
                held = taken ? next : held;                   \
                y[i] = held;                                  \
                where[i] = met;                               \
                best[i] = held;                               \
                slab.places[i] = met;                         \
            }                                                 \
        }                                                     \
    }

#define EXTREMES(type)                                   \
    EXTREME(maximum_##type, fh_##type, FH_TAKES_MAXIMUM) \
    EXTREME(minimum_##type, fh_##type, FH_TAKES_MINIMUM)
EXTREMES(f32)
EXTREMES(f64)
EXTREMES(i32)
EXTREMES(i64)

#define AT(name, type) [FH_DTYPE_##type] = {name##_##type##_rows, name##_##type##_columns, NULL}
#define NARROW(name, type) \
    [FH_DTYPE_##type] = {name##_##type##_rows, name##_##type##_columns, name##_##type##_narrow}
#define REALS(name) AT(name, f32), AT(name, f64), AT(name, i32), AT(name, i64)

fh_scan_table FH_THIS_ISA(fh_scans) = {
    [FH_SUM] = {NARROW(sum, f32), NARROW(sum, f64), AT(sum, i32), NARROW(sum, i64), AT(sum, c64),
                AT(sum, c128)},
    [FH_PRODUCT] = {REALS(product)},
    [FH_MAXIMUM] = {REALS(maximum)},
    [FH_MINIMUM] = {REALS(minimum)},
};
