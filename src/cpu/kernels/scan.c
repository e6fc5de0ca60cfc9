/* The loops of cpu/primitives/scan.h. The compiler vectorises those across columns. */
#include "cpu/primitives/scan.h"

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

/* The running totals of four elements by themselves. */
#define FOUR_TOTALS(type, op, identity, from)                           \
    ({                                                                  \
        const four_f64 none = {identity, identity, identity, identity}; \
        four_f64 a = WIDEN_##type(FH_LOAD(four_##type, from));          \
        a = a op __builtin_shufflevector(none, a, 0, 4, 2, 6);          \
        a op __builtin_shufflevector(none, a, 0, 1, 5, 5);              \
    })
#define STORE_FOUR(type, to, totals) FH_STORE(four_##type, to, __builtin_convertvector(totals, four_##type))

/* Scans eight elements at a time, so that one operation in eight waits for the last. The arithmetic is the
   same in one vector as in two. */
#if F64_LANES == 8
#define load_f64w load_f64
#define store_f64w store_f64
#define EIGHTS(type, op, identity)                                                \
    vf64 before = f64_of(total);                                                  \
    for (const vf64 none = f64_of(identity); i + 8 <= n; i += 8) {                \
        vf64 a = load_##type##w(x + i);                                           \
        a = a op __builtin_shufflevector(none, a, 0, 8, 2, 10, 4, 12, 6, 14);     \
        a = a op __builtin_shufflevector(none, a, 0, 1, 9, 9, 4, 5, 13, 13);      \
        a = a op __builtin_shufflevector(none, a, 0, 1, 2, 3, 11, 11, 11, 11);    \
        store_##type##w(y + i, before op a);                                      \
        before = before op __builtin_shufflevector(a, a, 7, 7, 7, 7, 7, 7, 7, 7); \
    }                                                                             \
    total = before[0];
#else
#define EIGHTS(type, op, identity)                                            \
    for (; i + 8 <= n; i += 8) {                                              \
        four_f64 low = FOUR_TOTALS(type, op, identity, x + i);                \
        four_f64 high = FOUR_TOTALS(type, op, identity, x + i + 4) op low[3]; \
        STORE_FOUR(type, y + i, total op low);                                \
        STORE_FOUR(type, y + i + 4, total op high);                           \
        total = total op high[3];                                             \
    }
#endif

#define BY_EIGHTS(type, op, identity)                                      \
    EIGHTS(type, op, identity)                                             \
    if (i + 4 <= n) {                                                      \
        four_f64 totals = total op FOUR_TOTALS(type, op, identity, x + i); \
        STORE_FOUR(type, y + i, totals);                                   \
        total = totals[3];                                                 \
        i += 4;                                                            \
    }
#define WIDEN_f64(x) (x)
#if defined(FH_ISA_AVX2) || defined(FH_ISA_AVX512) /* GCC would convert the halves apart */
#define WIDEN_f32(x) _mm256_cvtps_pd(x)
#else
#define WIDEN_f32(x) __builtin_convertvector(x, four_f64)
#endif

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

#define ARITHMETIC(name, T, Total, op, head)               \
    typedef LOOSE(T) name##_element;                       \
    static void name##_rows(const fh_scan_slab *given)     \
    {                                                      \
        const fh_scan_slab slab = *given;                  \
        const int64_t n = slab.in.columns;                 \
        for (int64_t r = 0; r < slab.in.rows; r++) {       \
            const name##_element *x = ROW(in, r);          \
            name##_element *y = ROW(out, r);               \
            Total total = ((Total *)slab.totals)[r];       \
            int64_t i = 0;                                 \
            head;                                          \
            for (; i < n; i++)                             \
                y[i] = (T)(total = total op x[i]);         \
            ((Total *)slab.totals)[r] = total;             \
        }                                                  \
    }                                                      \
    static void name##_columns(const fh_scan_slab *given)  \
    {                                                      \
        const fh_scan_slab slab = *given;                  \
        __typeof__(Total) *totals = slab.totals;           \
        for (int64_t r = 0; r < slab.in.rows; r++) {       \
            const name##_element *x = ROW(in, r);          \
            name##_element *y = ROW(out, r);               \
            INDEPENDENT                                    \
            for (int64_t i = 0; i < slab.in.columns; i++)  \
                y[i] = (T)(totals[i] = totals[i] op x[i]); \
        }                                                  \
    }

ARITHMETIC(sum_f32, float, double, +, BY_EIGHTS(f32, +, -0.0))
ARITHMETIC(sum_f64, double, double, +, BY_EIGHTS(f64, +, -0.0))
ARITHMETIC(sum_c64, float _Complex, double _Complex, +, )
ARITHMETIC(sum_c128, double _Complex, double _Complex, +, )
ARITHMETIC(sum_i32, uint32_t, uint32_t, +, )
ARITHMETIC(sum_i64, uint64_t, uint64_t, +, )
ARITHMETIC(product_f32, float, double, *, BY_EIGHTS(f32, *, 1))
/* Regrouped factors of f64 could overflow where the running product does not. */
ARITHMETIC(product_f64, double, double, *, )
ARITHMETIC(product_i32, uint32_t, uint32_t, *, )
ARITHMETIC(product_i64, uint64_t, uint64_t, *, )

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
