/* Padding. Along one dimension the padded tensor is up to three runs, each a slice of the original; negative
   padding crops them. */
#pragma once

#include "plan/plan.h"

typedef enum fh_pad_mode { FH_REFLECT, FH_REPLICATE, FH_CIRCULAR } fh_pad_mode;
typedef enum fh_pad_side { FH_PAD_MIDDLE, FH_PAD_BEFORE, FH_PAD_AFTER } fh_pad_side;

/* `count` elements from `at` in the padded tensor, which are those from `source` on, `step` apart. */
typedef struct fh_pad_run {
    int64_t at, count, source, step;
} fh_pad_run;

/* For a dimension of `size` elements that starts at `before` in one of `padded`. */
fh_pad_run fh_pad_run_at(fh_pad_side side, fh_pad_mode mode, int64_t before, int64_t size, int64_t padded);

/* Plans `out` as `in`, starting before[d] along each dimension, with `value` around it. Parts of `in` that
   fall outside are left out. */
void fh_pad_constant(fh_plan *plan, const fh_view *out, const fh_view *in, const int64_t *before,
                     const fh_view *value);
