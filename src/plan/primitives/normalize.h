/* normalize: rescales each row of a tensor by statistics of that row, in one trip to memory. It is what a few
   reductions and a map would compute, for dense rows of one float dtype. Arithmetic is in f32 with sums in
   f64, or all in f64. No step leaves the range unless the result does, and a large mean costs no precision.

   The step's views are those named by FH_NORMALIZE_*. They share all dimensions but the last, which are
   merged and by falling stride of the input. A view that is not used is a scalar. */
#pragma once

#include "plan/primitives/reduce.h"

typedef enum fh_normalizer {
    FH_SOFTMAX,    /* e^(x - max) / sum(e^(x - max)); all NaN unless the maximum is finite */
    FH_LAYER_NORM, /* (x - mean) * rstd * weight + bias, with rstd = (mean((x - mean)^2) + epsilon)^(-1/2) */
    FH_RMS_NORM,   /* the same, taking 0 for the mean */
} fh_normalizer;

enum {
    FH_NORMALIZE_OUT,  /* laid out as FH_NORMALIZE_IN is */
    FH_NORMALIZE_MEAN, /* of any float dtype, with a last dimension of 1 */
    FH_NORMALIZE_RSTD,
    FH_NORMALIZE_IN,     /* the rows are its last dimension, which has stride 1 */
    FH_NORMALIZE_WEIGHT, /* in the dtype of the arithmetic; the last dimension has stride 1 */
    FH_NORMALIZE_BIAS,
    FH_NORMALIZE_VIEWS,
};

enum { FH_SHORTEST_NORMALIZED = 16 };

typedef struct fh_normalize_params {
    fh_normalizer normalizer;
    int64_t
        repeat; /* elements of a row that share a weight and a bias: 1, or FH_SHORTEST_NORMALIZED or more */
    double epsilon;
    fh_route to_mean, to_rstd; /* from f64 */
} fh_normalize_params;

/* The views are as above, but need not be merged. They are not empty, and rows have FH_SHORTEST_NORMALIZED
   elements or more. */
void fh_normalize(fh_plan *plan, fh_normalizer normalizer, fh_view *views, int64_t repeat, double epsilon);
