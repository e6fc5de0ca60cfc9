/* Gathers and scatters along one dimension. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "ops/core/scalar.h"
#include "ops/index/positions.h"
#include "plan/primitives/find.h"
#include "plan/primitives/index.h"
#include "plan/primitives/scan.h"
#include "plan/primitives/search.h"

/* `index` must have the rank of `view`, and be no larger outside dimension `except`. */
static aclnnStatus require_within(const fh_call *call, const fh_view *index, const fh_view *view, int except)
{
    bool fits = index->shape.rank == view->shape.rank;
    for (int d = 0; fits && d < index->shape.rank; d++)
        fits = d == except || index->shape.dim[d] <= view->shape.dim[d];
    FH_REQUIRE(call, fits || fh_view_count(index) == 0,
               "index has shape %s; it must have the rank of %s, %s, and be no larger%s",
               fh_shape_text(&index->shape).text, view->name, fh_shape_text(&view->shape).text,
               except < 0 ? "" : " except along dim");
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_gather(fh_call *call, const aclnnGather_arguments *a)
{
    fh_view self = fh_view_at_least_1d(a->self), index = fh_view_at_least_1d(a->index), *out;
    int dim;
    FH_TRY(fh_dim(call, "dim", a->dim, self.shape.rank, &dim));
    FH_TRY(require_within(call, &index, &self, dim));
    FH_TRY(fh_result_like(call, &self, &a->index->shape, &out));
    fh_view taken = fh_view_at_least_1d(out);
    fh_index(call->plan, FH_GATHER, &taken, &self, dim, &index);
    return ACLNN_SUCCESS;
}

/* A scalar that is to be combined with elements of that dtype, which it is first rounded to. */
static fh_view stored_scalar(fh_plan *plan, const fh_view *scalar, aclDataType dtype)
{
    fh_view value = fh_scalar_for(scalar, dtype);
    return fh_dense(plan, &value, dtype);
}

/* Checks the output, which is like `self`, and plans the scatter. */
static aclnnStatus scatter_to_result(fh_call *call, fh_combination how, const fh_view *self, int dim,
                                     const fh_view *index, const fh_view *source, const fh_shape *shape)
{
    fh_view *out;
    FH_TRY(fh_result_like(call, self, &self->shape, &out));
    fh_view before = fh_view_at_least_1d(self), after = fh_view_at_least_1d(out);
    fh_scatter_into(call->plan, how, &after, &before, dim, index, source, shape);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_scatter(fh_call *call, const fh_view *tensor, int64_t along, const fh_view *positions,
                                const fh_view *src, int64_t reduce)
{
    fh_view self = fh_view_at_least_1d(tensor), index = fh_view_at_least_1d(positions), source;
    int dim;
    FH_TRY(fh_dim(call, "dim", along, self.shape.rank, &dim));
    FH_REQUIRE(call, reduce >= FH_ASSIGN && reduce <= FH_MULTIPLY,
               "reduce is %" PRId64 "; accepted: 0 (assign), 1 (add), 2 (multiply)", reduce);
    FH_TRY(require_within(call, &index, &self, dim));
    if (src->slot == FH_SLOT_SCALAR) {
        source = stored_scalar(call->plan, src, self.dtype);
    } else {
        source = fh_view_at_least_1d(src);
        FH_TRY(fh_require_dtype(call, &source, self.dtype));
        FH_TRY(require_within(call, &index, &source, -1));
        source.shape = index.shape;
    }
    return scatter_to_result(call, (fh_combination)reduce, tensor, dim, &index, &source, &index.shape);
}

/* Reads a vector of positions of slices, and finds the shape of those slices together. */
static aclnnStatus read_slices(const fh_call *call, const fh_view *self, int64_t along,
                               const fh_view *positions, int *dim, fh_view *index, fh_shape *shape)
{
    FH_TRY(fh_dim(call, "dim", along, self->shape.rank, dim));
    FH_TRY(fh_require_rank(call, positions, 0, 1));
    fh_view vector = fh_view_at_least_1d(positions);
    *shape = fh_view_at_least_1d(self).shape;
    shape->dim[*dim] = vector.shape.dim[0];
    *index = fh_laid_along(&vector, *dim, shape->rank);
    FH_REQUIRE(call, fh_shape_valid(shape), "index selects %s, over the limit of 2^48 elements",
               fh_shape_text(shape).text);
    return ACLNN_SUCCESS;
}

/* Adds the slices times `alpha`, or without one assigns them. */
static aclnnStatus plan_scatter_slices(fh_call *call, const fh_view *self, int64_t along,
                                       const fh_view *positions, const fh_view *slices, const fh_view *alpha)
{
    fh_view index, source = fh_view_at_least_1d(slices);
    fh_shape shape;
    int dim;
    FH_TRY(read_slices(call, self, along, positions, &dim, &index, &shape));
    FH_TRY(fh_require_dtype(call, &source, self->dtype));
    FH_TRY(fh_require_shape(call, &source, &shape));
    if (alpha && !fh_scalar_is(alpha, 1)) {
        fh_view terms = fh_plan_temp(call->plan, fh_widened(self->dtype), &shape);
        FH_MAP(call->plan, mul, terms.dtype, &terms, &source, alpha);
        source = terms;
    }
    return scatter_to_result(call, alpha ? FH_ADD : FH_ASSIGN, self, dim, &index, &source, &shape);
}

static aclnnStatus plan_fill_slices(fh_call *call, const fh_view *self, int64_t along,
                                    const fh_view *positions, const fh_view *value)
{
    fh_view index;
    fh_shape shape;
    int dim;
    FH_TRY(read_slices(call, self, along, positions, &dim, &index, &shape));
    int64_t size = self->shape.rank ? self->shape.dim[dim] : 1;
    fh_view wrapped = fh_fold_coordinates(call->plan, &index.shape, 1, (const fh_view *[]){&index}, &size);
    fh_view filler = stored_scalar(call->plan, value, self->dtype);
    return scatter_to_result(call, FH_ASSIGN, self, dim, &wrapped, &filler, &shape);
}

/* The running sums of a vector that is not empty. `total`, the last, bears the vector's name. */
static fh_view running_sums(fh_plan *plan, const fh_view *vector, fh_view *total)
{
    fh_view sums = fh_plan_temp(plan, ACL_INT64, &vector->shape);
    fh_scan(plan, FH_SUM, &sums, NULL, vector, 0);
    *total = fh_view_select(&sums, 0, sums.shape.dim[0] - 1);
    total->name = vector->name;
    return sums;
}

static aclnnStatus plan_masked_scatter(fh_call *call, const aclnnInplaceMaskedScatter_arguments *a)
{
    fh_plan *plan = call->plan;
    const fh_view *self = a->selfRef, zero = fh_view_integer(0), one = fh_view_integer(1);
    FH_TRY(fh_require_broadcast(call, a->mask, self));
    FH_TRY(fh_require_dtype(call, a->source, self->dtype));
    if (fh_view_count(self) == 0)
        return ACLNN_SUCCESS;
    fh_view mask = fh_view_expand(a->mask, &self->shape), total;
    mask = fh_dense(plan, &mask, ACL_BOOL);
    mask.name = a->mask->name;
    fh_view flags = fh_flattened(plan, &mask), places = running_sums(plan, &flags, &total);
    fh_fail_unless_within(plan, &total, &zero, fh_view_count(a->source),
                          "selects more elements than source has");
    if (fh_view_count(a->source) == 0)
        return ACLNN_SUCCESS;

    fh_builder b;
    fh_build(&b, plan);
    fh_term previous = FH_APPLY(&b, sub, ACL_INT64, fh_load(&b, &places), fh_load(&b, &one));
    fh_store(&b, &places, FH_APPLY(&b, maximum, ACL_INT64, previous, fh_load(&b, &zero)));
    fh_map_program(&b);
    fh_view source = fh_flattened(plan, a->source), values = fh_plan_temp(plan, self->dtype, &self->shape);
    fh_gather_slices(plan, &values, &source, 0, &places);
    FH_MAP(plan, where, self->dtype, self, &mask, &values, self);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_repeat_slices(fh_call *call, const aclnnRepeatInterleaveWithDim_arguments *a)
{
    fh_plan *plan = call->plan;
    fh_view self = fh_view_at_least_1d(a->self), repeats = fh_view_at_least_1d(a->repeats), total, *out;
    int dim;
    FH_TRY(fh_dim(call, "dim", a->dim, self.shape.rank, &dim));
    fh_shape slices = {1, {self.shape.dim[dim]}}, shape = self.shape;
    if (repeats.shape.rank == 1 && repeats.shape.dim[0] == 1)
        repeats = fh_view_expand(&repeats, &slices);
    FH_TRY(fh_require_shape(call, &repeats, &slices));
    FH_REQUIRE(call, a->outputSize >= 0 && (slices.dim[0] > 0 || a->outputSize == 0),
               "outputSize is %" PRId64 "; it must be the sum of repeats", a->outputSize);
    shape.dim[dim] = a->outputSize;
    FH_TRY(fh_result_like(call, &self, &shape, &out));
    if (fh_view_count(out) == 0)
        return ACLNN_SUCCESS;

    fh_view zero = fh_view_integer(0), size = fh_view_integer(a->outputSize);
    fh_fail_unless_within(plan, &repeats, &zero, a->outputSize,
                          "holds a count that is negative or over outputSize");
    fh_view ends = running_sums(plan, &repeats, &total);
    fh_fail_unless_within(plan, &total, &size, a->outputSize, "does not add up to outputSize");
    fh_view places = fh_view_index(&(fh_shape){1, {a->outputSize}});
    places = fh_dense(plan, &places, ACL_INT64);
    fh_view index = fh_plan_temp(plan, ACL_INT64, &places.shape);
    index.name = repeats.name;
    fh_search(plan, ACL_INT64, &index, &places, &ends, NULL, true);
    fh_index_slices(plan, FH_GATHER, out, &self, dim, &index);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
