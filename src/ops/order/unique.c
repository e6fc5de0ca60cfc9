/* Distinct elements and slices. They are sorted, unless only neighbours are compared, and the first of each
   run of equal ones is kept. NaN equals nothing. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "plan/primitives/compact.h"
#include "plan/primitives/index.h"
#include "plan/primitives/scan.h"
#include "plan/primitives/sort.h"

enum { NO_DIM = 1000 };

/* Whether each element of a matrix differs from the one before it in its row, as a first does. */
static fh_view run_starts(fh_plan *plan, const fh_view *rows)
{
    int64_t length = rows->shape.dim[1];
    fh_view starts = fh_plan_temp(plan, ACL_BOOL, &rows->shape), yes = fh_view_integer(1);
    fh_view first = fh_view_select(&starts, 1, 0), rest = fh_view_slice(&starts, 1, 1, length - 1, 1);
    fh_view before = fh_view_slice(rows, 1, 0, length - 1, 1),
            after = fh_view_slice(rows, 1, 1, length - 1, 1);
    fh_copy(plan, &first, &yes);
    FH_MAP(plan, ne, rows->dtype, &rest, &before, &after);
    return starts;
}

/* The number of the run that each element is in, from 0. */
static fh_view run_numbers(fh_plan *plan, const fh_view *starts)
{
    fh_view numbers = fh_plan_temp(plan, ACL_INT64, &starts->shape), one = fh_view_integer(1);
    fh_scan(plan, FH_SUM, &numbers, NULL, starts, 1);
    FH_MAP(plan, sub, ACL_INT64, &numbers, &numbers, &one);
    return numbers;
}

/* Sorts each row, and returns the order. */
static fh_view sort_rows(fh_plan *plan, fh_view *rows)
{
    fh_view sorted = fh_plan_temp(plan, rows->dtype, &rows->shape);
    fh_view order = fh_plan_temp(plan, ACL_INT64, &rows->shape);
    fh_sort(plan, &sorted, &order, rows, 1, false);
    *rows = sorted;
    return order;
}

/* One row of keys that order the columns of a matrix from the top down. Each round replaces the elements by
   their ranks within their row, and joins pairs of rows as the two digits of a number. */
static fh_view column_keys(fh_plan *plan, fh_view rows)
{
    fh_view base = fh_view_integer(rows.shape.dim[1]);
    while (rows.shape.dim[0] > 1) {
        fh_view order = sort_rows(plan, &rows), starts = run_starts(plan, &rows);
        fh_view numbers = run_numbers(plan, &starts), ranks = fh_plan_temp(plan, ACL_INT64, &rows.shape);
        fh_index(plan, FH_SCATTER, &numbers, &ranks, 1, &order);
        int64_t count = rows.shape.dim[0];
        fh_view high = fh_view_slice(&ranks, 0, 0, count / 2, 2),
                low = fh_view_slice(&ranks, 0, 1, count / 2, 2);
        FH_MAP(plan, fma, ACL_INT64, &high, &high, &base, &low);
        rows = fh_view_slice(&ranks, 0, 0, (count + 1) / 2, 2);
    }
    return rows;
}

/* Whether each column of a matrix differs from the one before, as one row. */
static fh_view column_starts(fh_plan *plan, const fh_view *rows)
{
    fh_view starts = run_starts(plan, rows);
    if (rows->shape.dim[0] == 1)
        return starts;
    fh_view any = fh_plan_temp(plan, ACL_BOOL, &(fh_shape){2, {1, rows->shape.dim[1]}});
    fh_reduce(plan, FH_ANY, ACL_BOOL, &any, &starts, 1);
    return any;
}

/* Views that are NULL are not wanted. `order` is NULL if nothing was sorted. */
static void describe_runs(fh_plan *plan, const fh_view *starts, const fh_view *order, const fh_view *inverse,
                          const fh_view *counts)
{
    if (!inverse && !counts)
        return;
    fh_view numbers = run_numbers(plan, starts), unsorted = numbers;
    if (inverse && order) {
        unsorted = fh_plan_temp(plan, ACL_INT64, &numbers.shape);
        fh_index(plan, FH_SCATTER, &numbers, &unsorted, 1, order);
    }
    if (inverse)
        fh_copy_reshaped(plan, inverse, &unsorted);
    if (counts) {
        fh_view row = fh_view_unsqueeze(counts, 0), one = fh_view_integer(1);
        one = fh_dense(plan, &one, ACL_INT64);
        one = fh_view_expand(&one, &numbers.shape);
        fh_fill_zero(plan, counts);
        fh_index(plan, FH_SCATTER_ADD, &one, &row, 1, &numbers);
    }
}

/* Dimension `dim` as the columns of a matrix. */
static fh_view as_columns(fh_plan *plan, const fh_view *view, int dim)
{
    fh_view turned = *view;
    for (int d = dim; d + 1 < view->shape.rank; d++)
        turned = fh_view_transpose(&turned, d, d + 1);
    int64_t length = view->shape.dim[dim];
    return fh_reshaped(plan, &turned, &(fh_shape){2, {fh_view_count(view) / length, length}});
}

/* `positions` is the shape of the inverse. */
static aclnnStatus plan_distinct(fh_call *call, fh_view self, int dim, bool sorts, const fh_shape *positions,
                                 fh_output values_out, const fh_output *inverse_out,
                                 const fh_output *counts_out)
{
    fh_plan *plan = call->plan;
    fh_view *values, *inverse = NULL, *counts = NULL;
    int64_t length = self.shape.dim[dim];
    FH_REQUIRE(call, length <= FH_LONGEST_SORT,
               "self has %" PRId64 " items to compare; the limit is 2^31 - 1", length);
    FH_REQUIRE(call, length == 0 || fh_view_count(&self) > 0,
               "self has shape %s; its slices must not be empty", fh_shape_text(&self.shape).text);
    FH_TRY(fh_result_in(call, values_out, self.dtype, &self.shape, FH_SAME_DTYPE | FH_SAME_COUNT, &values));
    FH_REQUIRE(call, self.shape.rank == 1 || fh_view_contiguous(values), "%s must be contiguous",
               values->name);
    if (inverse_out)
        FH_TRY(fh_result_in(call, *inverse_out, ACL_INT64, positions, FH_SAME_COUNT, &inverse));
    if (counts_out)
        FH_TRY(fh_result_in(call, *counts_out, ACL_INT64, &(fh_shape){1, {length}}, FH_SAME_COUNT, &counts));
    if (length == 0)
        return ACLNN_SUCCESS;

    fh_view keys = as_columns(plan, &self, dim), order;
    if (sorts) {
        keys = column_keys(plan, keys);
        order = sort_rows(plan, &keys);
    }
    if (sorts && self.shape.rank == 1) {
        self = fh_view_select(&keys, 0, 0);
    } else if (sorts) {
        fh_view sorted = fh_plan_temp(plan, self.dtype, &self.shape), vector = fh_view_select(&order, 0, 0);
        fh_index_slices(plan, FH_GATHER, &sorted, &self, dim, &vector);
        self = sorted;
    }
    fh_view starts = column_starts(plan, &keys), flags = fh_view_select(&starts, 0, 0);
    describe_runs(plan, &starts, sorts ? &order : NULL, inverse, counts);
    fh_view number = fh_compact_slices(plan, values, &self, dim, &flags);
    fh_shrink_result(call, values, dim, &number);
    if (counts)
        fh_shrink_result(call, counts, 0, &number);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_unique(fh_call *call, const fh_view *self, bool sorts, fh_output values,
                               const fh_output *inverse, const fh_output *counts)
{
    fh_view flat = fh_reshaped(call->plan, self, &(fh_shape){1, {fh_view_count(self)}});
    return plan_distinct(call, flat, 0, sorts, &self->shape, values, inverse, counts);
}

static aclnnStatus plan_unique_slices(fh_call *call, const fh_view *self, int64_t along, bool sorts,
                                      fh_output values, const fh_output *inverse, const fh_output *counts)
{
    int dim;
    FH_TRY(fh_require_rank(call, self, 1, FH_MAX_RANK));
    FH_TRY(fh_dim(call, "dim", along, self->shape.rank, &dim));
    return plan_distinct(call, *self, dim, sorts, &(fh_shape){1, {self->shape.dim[dim]}}, values, inverse,
                         counts);
}

static aclnnStatus plan_unique_consecutive(fh_call *call, const aclnnUniqueConsecutive_arguments *a)
{
    const fh_output *inverse = a->returnInverse ? &a->inverseOut : NULL;
    const fh_output *counts = a->returnCounts ? &a->countsOut : NULL;
    if (a->dim == NO_DIM || (a->self->shape.rank == 0 && (a->dim == 0 || a->dim == -1)))
        return plan_unique(call, a->self, false, a->valueOut, inverse, counts);
    return plan_unique_slices(call, a->self, a->dim, false, a->valueOut, inverse, counts);
}

#include "ops/core/define.h"
