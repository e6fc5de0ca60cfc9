/* search: where each value belongs in a sorted row, in the order of math/real/order.h.

   The step's views are those named by FH_SEARCH_*. Rows are their last dimension; the others are alike and
   merged. The values have the dtype of the sorted rows: a float, or a signed integer or u8. An entry of the
   sorter that a search meets and that is out of range fails the step. */
#pragma once

#include "plan/plan.h"

enum {
    FH_SEARCH_OUT,    /* i32 or i64 [..., m], not empty */
    FH_SEARCH_VALUES, /* [..., m] */
    FH_SEARCH_SORTED, /* [..., n] */
    FH_SEARCH_SORTER, /* i64 [..., n]: the order in which the row is sorted; a scalar if it is sorted as it
                         stands */
};

typedef struct fh_search_params {
    bool right; /* after the equal elements, not before them */
} fh_search_params;

/* `sorted` and `sorter`, which may be NULL, have the values' rank, or rank 1 to serve them all. The
   comparison is in `compute`. */
void fh_search(fh_plan *plan, aclDataType compute, const fh_view *out, const fh_view *values,
               const fh_view *sorted, const fh_view *sorter, bool right);
