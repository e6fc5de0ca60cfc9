/* A second, scaled try at a float result, for the elements that a step of the first took out of range. */
#pragma once

#include "plan/plan.h"

typedef struct fh_retry {
    fh_view again; /* for the steps of the second try to write */
    size_t start;
} fh_retry;

/* The steps between these two are a branch, taken if `out` is not all finite. Where it is not, the second
   result replaces it, unless that is NaN. */
fh_retry fh_retry_begin(fh_plan *plan, const fh_view *out);
void fh_retry_end(fh_plan *plan, const fh_view *out, const fh_retry *retry);
