/* sort: the first k elements of each row, in the order of their keys (math/real/order.h). Equal keys keep
   their order, also when descending.

   The step's views are those named by FH_SORT_*. Rows are the last dimension of all but the scratch space;
   the others are merged. Nothing is empty. */
#pragma once

#include "plan/kernel.h"
#include "plan/plan.h"

#define FH_LONGEST_SORT ((int64_t)INT32_MAX)

enum {
    FH_SORT_SCRATCH, /* u64 [rows that may be sorted at once, 2, room]: see fh_sort_room */
    FH_SORT_INDICES, /* i64 [..., k] */
    FH_SORT_VALUES,  /* [..., k] of the input's dtype, or a scalar if they are not wanted */
    FH_SORT_IN,
};

enum {
    FH_SORT_BLOCK = 512,    /* keys are made, and candidates for the first k taken in, this many at a time */
    FH_SHORT_SORT = 2048,   /* up to this room needs no scratch space */
    FH_LONG_SORT = 1 << 17, /* from this room on, rows are sorted one at a time */
};

typedef struct fh_sort_params {
    fh_kernel key;
    bool descending;
} fh_sort_params;

/* How many elements of a row are held at once: all, or for a small k only the candidates. */
static inline int64_t fh_sort_room(int64_t length, int64_t k)
{
    int64_t candidates = 2 * k + FH_SORT_BLOCK;
    return candidates < length ? candidates : length;
}

/* Sorts along `dim`, which has at most FH_LONGEST_SORT elements; k is the size of the outputs there. `values`
   may be NULL. The outputs may have other dtypes than the step's. */
void fh_sort(fh_plan *plan, const fh_view *values, const fh_view *indices, const fh_view *in, int dim,
             bool descending);
