/* pool: the maximum or the mean of each window that slides over the last two dimensions. Padding takes no
   part in a maximum, and adds nothing to a sum. Sums are in f32, or in f64 for f64.

   The step's views are the output, then the input, of rank 3 or 4 and in any layout. Neither is empty. */
#pragma once

#include "plan/plan.h"

/* The windows along one dimension. Each meets the input. */
typedef struct fh_sliding {
    int64_t size, kernel, stride;
    int64_t before, after; /* the padding; the last window may reach further */
    int64_t count;
} fh_sliding;

typedef struct fh_pool_params {
    fh_sliding along[2];
    bool averages;
    /* A sum is divided by `divisor`, or if that is 0 by the elements of the input, or of the padded input,
       that its window covers. */
    bool counts_padding;
    int64_t divisor;
} fh_pool_params;

void fh_pool(fh_plan *plan, const fh_view *out, const fh_view *in, const fh_pool_params *params);
