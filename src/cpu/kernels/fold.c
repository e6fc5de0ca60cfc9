/* The rules of the folds in cpu/primitives/fold.h: how elements become terms, and how terms and totals
   combine. */
#include "cpu/device/isa.h"
#include "cpu/kernels/fold_loops.h"
#include "math/real/reduction.h"

#define LOAD(name, value)               \
    FH_INLINE vbits name(const char *p) \
    {                                   \
        return (vbits)(value);          \
    }
LOAD(as_is, load_bits(p))
LOAD(f16_as_f32, load_f16(p))
LOAD(bf16_as_f32, load_bf16(p))
LOAD(f32_as_f64, load_f32w(p))

/* A term with one lane, or two. */
#define TERM(name, ...)                                           \
    FH_INLINE lanes name(vbits x, vbits constant, vbits position) \
    {                                                             \
        (void)constant, (void)position;                           \
        return (lanes){__VA_ARGS__};                              \
    }
#define SINGLE_TERM(name, value) TERM(name, (vbits)(value), {0})
SINGLE_TERM(itself, x)
SINGLE_TERM(flipped, x ^ constant)
SINGLE_TERM(masked, (x & constant))
SINGLE_TERM(clear_8, (vi8)(x &constant) == 0)
SINGLE_TERM(clear_16, (vi16)(x &constant) == 0)
SINGLE_TERM(clear_32, (vi32)(x &constant) == 0)
SINGLE_TERM(clear_64, (x & constant) == 0)
SINGLE_TERM(number_32, nan_to_zero_f32((vf32)x))
SINGLE_TERM(number_64, nan_to_zero_f64((vf64)x))
SINGLE_TERM(square, ((vf64)x * (vf64)x))
SINGLE_TERM(distance_32, ((vf32)x - (vf32)constant) * ((vf32)x - (vf32)constant))
SINGLE_TERM(distance_64, ((vf64)x - (vf64)constant) * ((vf64)x - (vf64)constant))
SINGLE_TERM(exponential_32, exp_below_f32((vf32)x, (vf32)constant))
SINGLE_TERM(exponential_64, exp_below_f64((vf64)x, (vf64)constant))
TERM(located, x ^ constant, position)

FH_INLINE lanes deviation(vbits x, vbits centre, vbits position)
{
    (void)position;
    vf64 d = (vf64)x - finite_or_zero_f64((vf64)centre);
    return (lanes){(vbits)d, (vbits)(d * d)};
}

/* Applies an expression in a and b to both lanes. Where there is only one, the other is dead code. */
#define COMBINE(name, type, expression)                              \
    FH_INLINE vbits name##_bits(type a, type b)                      \
    {                                                                \
        return (vbits)(expression);                                  \
    }                                                                \
    FH_INLINE lanes name(lanes a, lanes b)                           \
    {                                                                \
        return (lanes){name##_bits((type)a.first, (type)b.first),    \
                       name##_bits((type)a.second, (type)b.second)}; \
    }
#define INTEGER_MAXIMUM ((a & (a > b)) | (b & ~(a > b)))

/* Complex numbers whose parts alternate. */
FH_INLINE vf64 interleaved_product(vf64 a, vf64 b)
{
#define REAL_PART(i) ((i) & ~1)
#define IMAGINARY_PART(i) ((i) | 1)
    const uint64_t negate_real[] = {1ULL << 63, 0};
    vf64 crossed = FH_SHUFFLE(a, a, FH_OTHER_1) * FH_SHUFFLE(b, b, IMAGINARY_PART);
    return f64_fma(a, FH_SHUFFLE(b, b, REAL_PART), f64_flip(crossed, broadcast_bits(negate_real, 16)));
}

COMBINE(add_f32, vf32, a + b)
COMBINE(add_f64, vf64, a + b)
COMBINE(add_32, vu32, a + b)
COMBINE(add_64, vu64, a + b)
COMBINE(times_f64, vf64, (a * b))
COMBINE(times_c128, vf64, interleaved_product(a, b))
COMBINE(times_32, vu32, (a * b))
COMBINE(times_64, vu64, (a * b))
COMBINE(either, vbits, a | b)
COMBINE(max_f32, vf32, larger_f32(a, b))
COMBINE(max_f64, vf64, larger_f64(a, b))
COMBINE(max_8, vi8, INTEGER_MAXIMUM)
COMBINE(max_16, vi16, INTEGER_MAXIMUM)
COMBINE(max_32, vi32, INTEGER_MAXIMUM)
COMBINE(max_64, vi64, INTEGER_MAXIMUM)

/* A value with its position. `later` keeps a in a tie, and `first` the one with the lower position. */
#define POSITIONS(name, w, type, beats)                                                                    \
    FH_INLINE lanes pick_##name(vbits b_wins, lanes a, lanes b)                                            \
    {                                                                                                      \
        return (lanes){(vbits)u##w##_select((vm##w)b_wins, (vu##w)b.first, (vu##w)a.first),                \
                       (vbits)u##w##_select((vm##w)b_wins, (vu##w)b.second, (vu##w)a.second)};             \
    }                                                                                                      \
    FH_INLINE lanes later_##name(lanes a, lanes b)                                                         \
    {                                                                                                      \
        return pick_##name((vbits)beats((type)b.first, (type)a.first), a, b);                              \
    }                                                                                                      \
    FH_INLINE lanes first_##name(lanes a, lanes b)                                                         \
    {                                                                                                      \
        vm##w sooner = i##w##_gt((vi##w)a.second, (vi##w)b.second) & ~beats((type)a.first, (type)b.first); \
        return pick_##name((vbits)(beats((type)b.first, (type)a.first) | sooner), a, b);                   \
    }
POSITIONS(f32, 32, vf32, beats_f32)
POSITIONS(f64, 64, vf64, beats_f64)
POSITIONS(i32, 32, vi32, i32_gt)
POSITIONS(i64, 64, vi64, i64_gt)

/* Identities, as pairs of words. */
#define TWICE(word) word, word
#define ZERO TWICE(0)
#define ONE_F64 0x3ff0000000000000
#define LOWEST_F32 TWICE(0xff800000ff800000)
#define LOWEST_F64 TWICE(0xfff0000000000000)
#define LOWEST_8 TWICE(0x8080808080808080)
#define LOWEST_16 TWICE(0x8000800080008000)
#define LOWEST_32 TWICE(0x8000000080000000)
#define LOWEST_64 TWICE(0x8000000000000000)

#define RULE(...) FOLD(__VA_ARGS__)
#define PLAIN(name, size, lane, load, term, combine, ...) \
    RULE(name, size, lane, SINGLE, load, term, combine, combine, __VA_ARGS__)
#define IN_F32(name, form, ...)                             \
    RULE(name##_f16, 2, 4, form, f16_as_f32, __VA_ARGS__)   \
    RULE(name##_bf16, 2, 4, form, bf16_as_f32, __VA_ARGS__) \
    RULE(name##_f32, 4, 4, form, as_is, __VA_ARGS__)

IN_F32(sum, WIDENED, itself, add_f32, add_f64, ZERO)
PLAIN(sum_f64, 8, 8, as_is, itself, add_f64, ZERO)
PLAIN(sum_c64, 8, 16, f32_as_f64, itself, add_f64, ZERO)
PLAIN(sum_c128, 16, 16, as_is, itself, add_f64, ZERO)
PLAIN(sum_i32, 4, 4, as_is, itself, add_32, ZERO)
PLAIN(sum_i64, 8, 8, as_is, itself, add_64, ZERO)
RULE(numbers_f32, 4, 4, WIDENED, as_is, number_32, add_f32, add_f64, ZERO)
PLAIN(numbers_f64, 8, 8, as_is, number_64, add_f64, ZERO)

PLAIN(product_f32, 4, 8, f32_as_f64, itself, times_f64, TWICE(ONE_F64))
PLAIN(product_f64, 8, 8, as_is, itself, times_f64, TWICE(ONE_F64))
PLAIN(product_c128, 16, 16, as_is, itself, times_c128, ONE_F64, 0)
PLAIN(product_i32, 4, 4, as_is, itself, times_32, TWICE(0x100000001))
PLAIN(product_i64, 8, 8, as_is, itself, times_64, TWICE(1))

IN_F32(maximum, FLOAT_MAXIMUM, flipped, max_f32, max_f32, LOWEST_F32)
RULE(maximum_f64, 8, 8, FLOAT_MAXIMUM, as_is, flipped, max_f64, max_f64, LOWEST_F64)
PLAIN(maximum_i8, 1, 1, as_is, flipped, max_8, LOWEST_8)
PLAIN(maximum_i16, 2, 2, as_is, flipped, max_16, LOWEST_16)
PLAIN(maximum_i32, 4, 4, as_is, flipped, max_32, LOWEST_32)
PLAIN(maximum_i64, 8, 8, as_is, flipped, max_64, LOWEST_64)

#define TRUTHS(bits)                                                                          \
    RULE(any_set_i##bits, (bits) / 8, (bits) / 8, TRUTH, as_is, masked, either, either, ZERO) \
    RULE(any_clear_i##bits, (bits) / 8, (bits) / 8, TRUTH, as_is, clear_##bits, either, either, ZERO)
TRUTHS(8)
TRUTHS(16)
TRUTHS(32)
TRUTHS(64)

/* Along rows it is quicker to find the maximum first, and then where it is, if it beats the total. The
   identity's position, 0, is right when every element ties with it. */
#define ARGMAX(type, w, ...)                                                                                \
    FH_INLINE vi##w matches_##type(const fh_##type *at, v##type peak, const bool is_nan)                    \
    {                                                                                                       \
        v##type x = (v##type)load_bits(at);                                                                 \
        return is_nan ? x != x : x == peak;                                                                 \
    }                                                                                                       \
    FH_INLINE int64_t find_##type(const fh_##type *row, int64_t length, v##type peak, const bool is_nan)    \
    {                                                                                                       \
        const int64_t n = F##w##_LANES;                                                                     \
        int64_t start = 0;                                                                                  \
        for (; start + 4 * n < length; start += 4 * n) {                                                    \
            const fh_##type *at = row + start;                                                              \
            vi##w any =                                                                                     \
                (matches_##type(at, peak, is_nan) | matches_##type(at + n, peak, is_nan)) |                 \
                (matches_##type(at + 2 * n, peak, is_nan) | matches_##type(at + 3 * n, peak, is_nan));      \
            if (mask_as_bits((vbits)any, (w) / 8))                                                          \
                break;                                                                                      \
        }                                                                                                   \
        start = FH_MIN(start, length - n);                                                                  \
        uint64_t found = 0;                                                                                 \
        FH_UNROLL for (int64_t i = 0; i < 4 * n; i += n)                                                    \
        {                                                                                                   \
            int64_t at = FH_MIN(i, length - n - start);                                                     \
            found |= mask_as_bits((vbits)matches_##type(row + start + at, peak, is_nan), (w) / 8) << at;    \
        }                                                                                                   \
        return start + (found ? __builtin_ctzll(found) : 0);                                                \
    }                                                                                                       \
    static void argmax_##type##_rows(const fh_totals *totals, const fh_panel *block, int64_t position)      \
    {                                                                                                       \
        enum { BATCH = 64 };                                                                                \
        fh_##type peaks[BATCH], *best = (fh_##type *)totals->first;                                         \
        const vbits flip = broadcast_bits(totals->constants, (w) / 8);                                      \
        const int64_t batch = block->columns * ((w) / 8) > 256 ? F##w##_LANES : BATCH;                      \
        for (int64_t first = 0; first < block->rows; first += batch) {                                      \
            fh_panel rows = {block->start + first * block->pitch, FH_MIN(batch, block->rows - first),       \
                             block->columns, block->pitch};                                                 \
            for (int64_t k = 0; k < rows.rows; k += F##w##_LANES)                                           \
                store_bits(peaks + k, identity_of(maximum_##type##_rule).first);                            \
            maximum_##type##_rows(&(fh_totals){(char *)peaks, (char *)peaks, totals->constants}, &rows, 0); \
            for (int64_t k = 0; k < rows.rows; k++) {                                                       \
                if (FH_TAKES_MAXIMUM(best[first + k], peaks[k]))                                            \
                    continue;                                                                               \
                const fh_##type *row = (const fh_##type *)(rows.start + k * rows.pitch);                    \
                v##type peak = (v##type)(broadcast_bits(peaks + k, (w) / 8) ^ flip);                        \
                int64_t at = peak[0] != peak[0] ? find_##type(row, rows.columns, peak, true)                \
                                                : find_##type(row, rows.columns, peak, false);              \
                store_first_lane(best + first + k, broadcast_bits(row + at, (w) / 8) ^ flip, (w) / 8);      \
                ((fh_i##w *)totals->second)[first + k] = (fh_i##w)(position + at);                          \
            }                                                                                               \
        }                                                                                                   \
    }                                                                                                       \
    FOLD_COLUMNS(argmax_##type, (w) / 8, (w) / 8, PAIRED, as_is, located, later_##type, first_##type,       \
                 __VA_ARGS__)
ARGMAX(f32, 32, LOWEST_F32)
ARGMAX(f64, 64, LOWEST_F64)
ARGMAX(i32, 32, LOWEST_32)
ARGMAX(i64, 64, LOWEST_64)

PLAIN(squares_f32, 4, 8, f32_as_f64, square, add_f64, ZERO)
PLAIN(distances_f64, 8, 8, as_is, distance_64, add_f64, ZERO)
IN_F32(distances, WIDENED, distance_32, add_f32, add_f64, ZERO)
RULE(deviations_f32, 4, 8, PAIRED, f32_as_f64, deviation, add_f64, add_f64, ZERO)
RULE(deviations_f64, 8, 8, PAIRED, as_is, deviation, add_f64, add_f64, ZERO)
RULE(exponentials_f32, 4, 4, WIDENED, as_is, exponential_32, add_f32, add_f64, ZERO)
PLAIN(exponentials_f64, 8, 8, as_is, exponential_64, add_f64, ZERO)

static void finish(const fh_reduce_params *params, double *first, double *second, const double *centres,
                   int64_t n, double length)
{
    for (int64_t i = 0; i < n; i += F64_LANES) {
        vf64 y = load_f64(first + i);
        if (params->reducer == FH_DEVIATIONS) {
            vf64 squares = load_f64(second + i);
            store_f64(second + i, mean_of(y, load_f64(centres + i), f64_of(length)));
            y = deviations_of(y, squares, f64_of(length));
        }
        if (params->divisor != 1)
            y /= params->divisor;
        if (params->addend != 0)
            y += params->addend;
        if (params->finish == FH_FINISH_LOG)
            y = log_around(y, load_f64(centres + i));
        else if (params->finish != FH_FINISH_NONE)
            y = f64_sqrt(y);
        if (params->finish == FH_FINISH_INVERSE_ROOT)
            y = 1 / y;
        store_f64(first + i, y);
    }
}

#define AT(name, dtype) [FH_DTYPE_##dtype] = &name##_##dtype
#define WIDE_FLOATS(name) AT(name, f32), AT(name, f64)
#define FLOATS(name) AT(name, f16), AT(name, bf16), WIDE_FLOATS(name)
#define WIDE_INTEGERS(name) AT(name, i32), AT(name, i64)
#define INTEGERS(name) AT(name, i8), AT(name, i16), WIDE_INTEGERS(name)

const fh_folds FH_THIS_ISA(fh_fold_table) = {
    {
        [FH_FOLD_SUM] = {FLOATS(sum), WIDE_INTEGERS(sum), AT(sum, c64), AT(sum, c128)},
        [FH_FOLD_NUMBERS] = {WIDE_FLOATS(numbers)},
        [FH_FOLD_PRODUCT] = {WIDE_FLOATS(product), WIDE_INTEGERS(product), AT(product, c128)},
        [FH_FOLD_MAXIMUM] = {FLOATS(maximum), INTEGERS(maximum)},
        [FH_FOLD_ANY_SET] = {INTEGERS(any_set)},
        [FH_FOLD_ANY_CLEAR] = {INTEGERS(any_clear)},
        [FH_FOLD_ARGMAX] = {WIDE_FLOATS(argmax), WIDE_INTEGERS(argmax)},
        [FH_FOLD_SQUARES] = {AT(squares, f32), [ACL_DOUBLE] = &distances_f64},
        [FH_FOLD_DISTANCES] = {FLOATS(distances)},
        [FH_FOLD_DEVIATIONS] = {WIDE_FLOATS(deviations)},
        [FH_FOLD_EXPONENTIALS] = {WIDE_FLOATS(exponentials)},
    },
    finish,
};
