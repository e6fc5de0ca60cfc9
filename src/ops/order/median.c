/* Elements of a given rank. Equal ones rank by position, and NaN last. */
#include <inttypes.h>
#include <math.h>

#include "ops/core/declare.h"
#include "plan/primitives/index.h"
#include "plan/primitives/reduce.h"
#include "plan/primitives/sort.h"

/* The results have the rank of `in`, with one element along `dim`. */
typedef struct selection {
    fh_view in, values, indices;
    int dim;
} selection;

static aclnnStatus require_sortable(const fh_call *call, int64_t length)
{
    FH_REQUIRE(call, length > 0 && length <= FH_LONGEST_SORT,
               "self has %" PRId64 " elements to choose from; it must have from 1 to 2^31 - 1", length);
    return ACLNN_SUCCESS;
}

static aclnnStatus read_selection(fh_call *call, const fh_view *self, int64_t dim, bool keep,
                                  fh_output values_out, fh_output indices_out, selection *s)
{
    fh_view *values, *indices;
    s->in = fh_view_at_least_1d(self);
    FH_TRY(fh_dim(call, "dim", dim, self->shape.rank, &s->dim));
    FH_TRY(require_sortable(call, s->in.shape.dim[s->dim]));
    fh_shape shape = fh_reduced_shape(&self->shape, 1U << s->dim, keep);
    FH_TRY(fh_result_in(call, values_out, self->dtype, &shape, FH_SAME_DTYPE, &values));
    FH_TRY(fh_result_in(call, indices_out, ACL_INT64, &shape, FH_SAME_DTYPE, &indices));
    bool kept = shape.rank == s->in.shape.rank;
    s->values = kept ? *values : fh_view_unsqueeze(values, s->dim);
    s->indices = kept ? *indices : fh_view_unsqueeze(indices, s->dim);
    return ACLNN_SUCCESS;
}

/* The positions of the `count` smallest, in order. */
static fh_view smallest(fh_plan *plan, const selection *s, int64_t count)
{
    fh_shape shape = s->in.shape;
    shape.dim[s->dim] = count;
    fh_view order = fh_plan_temp(plan, ACL_INT64, &shape);
    fh_sort(plan, NULL, &order, &s->in, s->dim, false);
    return order;
}

static void select_kth(fh_plan *plan, const selection *s, int64_t k)
{
    fh_view order = smallest(plan, s, k), last = fh_view_slice(&order, s->dim, k - 1, 1, 1);
    fh_copy(plan, &s->indices, &last);
    fh_index(plan, FH_GATHER, &s->values, &s->in, s->dim, &s->indices);
}

/* The lower median. If there is a NaN and it is not skipped, or there is nothing else, the first NaN. */
static void select_median(fh_plan *plan, const selection *s, bool skips_nan)
{
    int64_t length = s->in.shape.dim[s->dim];
    if (fh_dtype_kind(s->in.dtype) != FH_KIND_FLOAT) {
        select_kth(plan, s, (length + 1) / 2);
        return;
    }
    fh_view numbers = fh_plan_temp(plan, ACL_BOOL, &s->in.shape);
    fh_view ranks = fh_plan_temp(plan, ACL_INT64, &s->indices.shape);
    FH_MAP(plan, eq, s->in.dtype, &numbers, &s->in, &s->in);
    fh_reduce(plan, FH_SUM, ACL_INT64, &ranks, &numbers, 1U << s->dim);

    fh_view one = fh_view_integer(1), two = fh_view_integer(2), all = fh_view_integer(length);
    fh_builder b;
    fh_build(&b, plan);
    fh_term count = fh_load(&b, &ranks), last = FH_APPLY(&b, sub, ACL_INT64, count, fh_load(&b, &one));
    fh_term rank = FH_APPLY(&b, div_trunc, ACL_INT64, last, fh_load(&b, &two));
    if (!skips_nan)
        rank = FH_APPLY(&b, where, ACL_INT64, FH_APPLY(&b, eq, ACL_INT64, count, fh_load(&b, &all)), rank,
                        count);
    fh_store(&b, &ranks, rank);
    fh_map_program(&b);
    fh_view order = smallest(plan, s, length);
    fh_index(plan, FH_GATHER, &s->indices, &order, s->dim, &ranks);
    fh_index(plan, FH_GATHER, &s->values, &s->in, s->dim, &s->indices);
}

static aclnnStatus plan_kth_value(fh_call *call, const aclnnKthvalue_arguments *a)
{
    selection s;
    FH_TRY(read_selection(call, a->self, a->dim, a->keepdim, a->valuesOut, a->indicesOut, &s));
    FH_REQUIRE(call, a->k >= 1 && a->k <= s.in.shape.dim[s.dim],
               "k is %" PRId64 "; it must be from 1 to %" PRId64, a->k, s.in.shape.dim[s.dim]);
    select_kth(call->plan, &s, a->k);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_median_along(fh_call *call, const fh_view *self, int64_t dim, bool keep,
                                     bool skips_nan, fh_output values, fh_output indices)
{
    selection s;
    FH_TRY(read_selection(call, self, dim, keep, values, indices, &s));
    select_median(call->plan, &s, skips_nan);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_median(fh_call *call, const fh_view *self, bool skips_nan)
{
    int64_t count = fh_view_count(self);
    fh_view *out, nan = fh_view_real(NAN);
    FH_TRY(fh_result(call, self->dtype, &(fh_shape){0}, FH_SAME_DTYPE | FH_SAME_COUNT, &out));
    if (count == 0 && fh_dtype_kind(self->dtype) == FH_KIND_FLOAT) {
        fh_copy(call->plan, out, &nan);
        return ACLNN_SUCCESS;
    }
    FH_TRY(require_sortable(call, count));
    selection s = {fh_reshaped(call->plan, self, &(fh_shape){1, {count}}), fh_view_unsqueeze(out, 0),
                   fh_plan_temp(call->plan, ACL_INT64, &(fh_shape){1, {1}}), 0};
    select_median(call->plan, &s, skips_nan);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
