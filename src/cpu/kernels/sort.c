/* The loops of cpu/primitives/ordering.h. The compiler vectorises those that are written on scalars. */
#include "cpu/kernels/network.h"
#include "cpu/primitives/ordering.h"

static fh_survey survey(const uint64_t *numbers, int64_t n)
{
    uint64_t least = numbers[0], most = least, descents = 0;
    for (int64_t i = 1; i < n; i++) {
        least = FH_MIN(least, numbers[i]);
        most = FH_MAX(most, numbers[i]);
        descents += numbers[i] < numbers[i - 1];
    }
    return (fh_survey){least, most, descents == 0};
}

FH_INLINE uint64_t item_of(uint64_t flipped_key, uint64_t position, const fh_item_format *f)
{
    return (flipped_key - f->least) >> f->dropped << f->position_bits | position;
}

static void rekey(uint64_t *restrict items, const uint64_t *restrict keys, int64_t n,
                  const fh_item_format *format)
{
    const fh_item_format f = *format;
    for (int64_t i = 0; i < n; i++)
        items[i] = item_of(keys[i] ^ f.flip, items[i] & ~(UINT64_MAX << f.position_bits), &f);
}

static int64_t find_tie(const uint64_t *items, int64_t n, int position_bits)
{
    int64_t i = 0;
    while (i + F64_LANES < n &&
           !m64_any(u64_eq((load_bits(items + i) ^ load_bits(items + i + 1)) >> position_bits, 0)))
        i += F64_LANES;
    while (i + 1 < n && (items[i] ^ items[i + 1]) >> position_bits)
        i++;
    return i + 1 < n ? i : n;
}

#define KEY_LOOPS(w)                                                                                         \
    /* Bit i says whether key i of a group is at most the threshold. */                                      \
    FH_INLINE uint64_t passing_##w(const fh_u##w *keys, fh_u##w flip, fh_u##w threshold)                     \
    {                                                                                                        \
        uint64_t refused = 0;                                                                                \
        FH_UNROLL for (int i = 0; i < FH_KEY_GROUP; i += F##w##_LANES)                                       \
        {                                                                                                    \
            vm##w above = u##w##_gt((vu##w)load_bits(keys + i) ^ flip, threshold);                           \
            refused |= mask_as_bits((vbits)above, (w) / 8) << i;                                             \
        }                                                                                                    \
        return (uint32_t)~refused;                                                                           \
    }                                                                                                        \
    static int64_t admit_##w(uint64_t *restrict items, const void *restrict words, int64_t n, int64_t first, \
                             uint64_t threshold, const fh_item_format *format)                               \
    {                                                                                                        \
        const fh_item_format f = *format;                                                                    \
        const fh_u##w *keys = words, flip = f.flip;                                                          \
        if ((fh_u##w)threshold == UINT##w##_MAX) {                                                           \
            for (int64_t i = 0; i < n; i++)                                                                  \
                items[i] = item_of(keys[i] ^ flip, first + i, &f);                                           \
            return n;                                                                                        \
        }                                                                                                    \
        int64_t count = 0;                                                                                   \
        for (int64_t start = 0; start < n; start += 2 * (int64_t)FH_KEY_GROUP) {                             \
            uint64_t passed = passing_##w(keys + start, flip, threshold);                                    \
            if (n - start > FH_KEY_GROUP)                                                                    \
                passed |= passing_##w(keys + start + FH_KEY_GROUP, flip, threshold) << FH_KEY_GROUP;         \
            for (passed &= UINT64_MAX >> FH_MAX(start + 64 - n, 0); passed; passed &= passed - 1) {          \
                int64_t i = start + __builtin_ctzll(passed);                                                 \
                items[count++] = item_of(keys[i] ^ flip, first + i, &f);                                     \
            }                                                                                                \
        }                                                                                                    \
        return count;                                                                                        \
    }                                                                                                        \
    static void lower_##w(void *restrict words, const void *restrict keys, int64_t n, uint64_t flip)         \
    {                                                                                                        \
        fh_u##w *minima = words;                                                                             \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            fh_u##w key = ((const fh_u##w *)keys)[i] ^ (fh_u##w)flip;                                        \
            minima[i] = FH_MIN(key, minima[i]);                                                              \
        }                                                                                                    \
    }                                                                                                        \
    /* Each pair is compared once: if the later key is smaller, the two trade a rank. */                     \
    static void rank_##w(uint8_t(*positions)[FH_LONGEST_RANKED], const void *words, int64_t length,          \
                         uint64_t flip)                                                                      \
    {                                                                                                        \
        const fh_u##w(*keys)[FH_RANKED] = words, to_signed = flip ^ (uint64_t)1 << ((w)-1);                  \
        for (int column = 0; column < FH_RANKED; column += F##w##_LANES) {                                   \
            vi##w key[FH_LONGEST_RANKED];                                                                    \
            vu##w rank[FH_LONGEST_RANKED];                                                                   \
            for (int64_t i = 0; i < length; i++) {                                                           \
                vi##w later = u##w##_signed((vu##w)load_bits(&keys[i][column]) ^ to_signed);                 \
                vu##w own = u##w##_of((fh_u##w)i);                                                           \
                for (int64_t earlier = 0; earlier < i; earlier++) {                                          \
                    vm##w passed = i##w##_gt(key[earlier], later);                                           \
                    rank[earlier] -= passed;                                                                 \
                    own += passed;                                                                           \
                }                                                                                            \
                key[i] = later;                                                                              \
                rank[i] = own;                                                                               \
            }                                                                                                \
            for (int64_t i = 0; i < length; i++) {                                                           \
                const fh_u##w *ranks = (const fh_u##w *)&rank[i];                                            \
                FH_UNROLL for (int lane = 0; lane < F##w##_LANES; lane++)                                    \
                    positions[column + lane][ranks[lane]] = (uint8_t)i;                                      \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    static void advance_##w(int64_t *restrict places, const void *probes, const void *wanted, int64_t n,     \
                            bool right, int64_t step)                                                        \
    {                                                                                                        \
        const fh_u##w *a = right ? wanted : probes, *b = right ? probes : wanted;                            \
        const int64_t below = right ? 0 : step, otherwise = step - below;                                    \
        for (int64_t i = 0; i < n; i++)                                                                      \
            places[i] += a[i] < b[i] ? below : otherwise;                                                    \
    }
KEY_LOOPS(32)
KEY_LOOPS(64)

#define AT(w)                                       \
    {                                               \
        admit_##w, lower_##w, rank_##w, advance_##w \
    }
const fh_ordering FH_THIS_ISA(fh_ordering_table) = {MOST_NETWORKED, sort_by_network, survey, rekey,
                                                    find_tie,       AT(32),          AT(64)};
