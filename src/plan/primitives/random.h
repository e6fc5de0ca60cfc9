/* random: a map in which the index views yield random words in place of their positions.

   A seed and an offset name an endless row of 16-byte blocks: block n is Philox4x32-10 of the counter
   (offset, n), low words first, under the seed as key. Word i of a view is the ith piece of that row, in the
   size of the view's dtype. So every offset has a row of its own, however little a caller advances it.

   The step's views are the output, the formula's inputs, then the seed and the offset, each one 64-bit
   integer, scalar or in memory. The others have one shape and are merged but not sorted, so index views stay
   contiguous. */
#pragma once

#include "plan/primitives/map.h"

typedef struct fh_random_params {
    uint64_t offset; /* added to that in the view */
    fh_program program;
} fh_random_params;

typedef struct fh_generator {
    fh_view seed, offset;
    uint64_t extra_offset;
} fh_generator;

/* An input for fh_random: a word for each position of `shape`, of the size of `dtype` (4 or 8 bytes), which
   should be what the kernel takes. Views with different `series` share no word. */
fh_view fh_random_words(const fh_shape *shape, aclDataType dtype, int series);

/* As fh_map. */
void fh_random(fh_plan *plan, const fh_generator *generator, int formula, aclDataType compute,
               const fh_view *out, int count, const fh_view *const *inputs);

#define FH_RANDOM(plan, generator, name, compute, out, ...)                 \
    fh_random(plan, generator, FH_FORMULA_##name, compute, out,             \
              sizeof((const fh_view *[]){__VA_ARGS__}) / sizeof(fh_view *), \
              (const fh_view *[]){__VA_ARGS__})
