/* Operators that read or write an evenly spaced part of a tensor. */
#include <inttypes.h>

#include "ops/core/declare.h"

/* view[start:end:step] along `dim`, with Python's clamping. `step` is not 0. */
static fh_view python_slice(const fh_view *view, int dim, int64_t start, int64_t end, int64_t step)
{
    int64_t size = view->shape.dim[dim], least = step > 0 ? 0 : -1, most = size + least;
    start = FH_MAX(least, FH_MIN(start < 0 ? start + size : start, most));
    end = FH_MAX(least, FH_MIN(end < 0 ? end + size : end, most));
    bool any = step > 0 ? start < end : start > end;
    return fh_view_slice(view, dim, start, any ? (end - start - (step > 0 ? 1 : -1)) / step + 1 : 0, step);
}

static aclnnStatus plan_slice(fh_call *call, const aclnnSlice_arguments *a)
{
    const fh_view *self = a->self;
    int64_t step = a->step;
    int dim;
    FH_TRY(fh_require_rank(call, self, 1, FH_MAX_RANK));
    FH_TRY(fh_dim(call, "dim", a->dim, self->shape.rank, &dim));
    FH_REQUIRE(call, step > 0, "step is %" PRId64 "; it must be positive", step);
    fh_view part = python_slice(self, dim, a->start, a->end, step);
    return fh_result_copy(call, &part);
}

/* Slices `view` by four arrays. Without axes, the values apply to the first dimensions. */
static aclnnStatus slice_axes(const fh_call *call, fh_view *view, fh_ints starts, fh_ints ends, fh_ints steps,
                              fh_ints axes)
{
    int rank = view->shape.rank;
    int64_t count = starts.count;
    unsigned named;
    FH_REQUIRE(call, count <= rank, "%s has %" PRId64 " values, but %s has rank %d", starts.name, count,
               view->name, rank);
    FH_TRY(fh_require_length(call, ends, count));
    FH_TRY(fh_require_length(call, steps, count));
    if (axes.count > 0)
        FH_TRY(fh_require_length(call, axes, count));
    FH_TRY(fh_dim_set(call, axes, rank, &named));
    for (int i = 0; i < count; i++) {
        int64_t step = steps.values[i];
        FH_REQUIRE(call, step > 0, "%s holds %" PRId64 "; it must be positive", steps.name, step);
        *view = python_slice(view, named ? (int)(axes.values[i] + rank) % rank : i, starts.values[i],
                             ends.values[i], step);
    }
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_slice_axes(fh_call *call, const aclnnSliceV2_arguments *a)
{
    fh_view part = *a->self;
    FH_TRY(slice_axes(call, &part, a->starts, a->ends, a->steps, a->axes));
    return fh_result_copy(call, &part);
}

static aclnnStatus plan_slice_assign(fh_call *call, const aclnnStridedSliceAssignV2_arguments *a)
{
    fh_view part = *a->varRef;
    const fh_view *value = a->inputValue;
    FH_TRY(slice_axes(call, &part, a->begin, a->end, a->strides, a->axesOptional));
    FH_TRY(fh_require_broadcast(call, value, &part));
    fh_copy(call->plan, &part, value);
    return ACLNN_SUCCESS;
}

static bool masked(int64_t mask, int entry)
{
    return (uint64_t)mask >> entry & 1;
}

/* Applies one entry of a strided slice, neither an ellipsis nor a new axis, to dimension `*dim`. */
static aclnnStatus apply_entry(const fh_call *call, const aclnnStridedSlice_arguments *a, int entry,
                               fh_view *view, int *dim)
{
    int64_t begin = a->begin.values[entry], end = a->end.values[entry], step = a->strides.values[entry];
    FH_REQUIRE(call, *dim < view->shape.rank, "begin has more entries than self has dimensions");
    FH_REQUIRE(call, step != 0, "strides holds 0; it must not");
    if (masked(a->shrinkAxisMask, entry)) {
        int64_t size = view->shape.dim[*dim];
        FH_REQUIRE(call, begin >= -size && begin < size,
                   "begin holds %" PRId64 " for a dimension of size %" PRId64, begin, size);
        *view = fh_view_select(view, *dim, begin < 0 ? begin + size : begin);
        return ACLNN_SUCCESS;
    }
    int64_t first = step > 0 ? INT64_MIN : INT64_MAX;
    *view = python_slice(view, (*dim)++, masked(a->beginMask, entry) ? first : begin,
                         masked(a->endMask, entry) ? ~first : end, step);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_strided_slice(fh_call *call, const aclnnStridedSlice_arguments *a)
{
    fh_view part = *a->self;
    int64_t entries = a->begin.count;
    FH_REQUIRE(call, entries <= 32, "begin has %" PRId64 " values; the limit is 32", entries);
    FH_TRY(fh_require_length(call, a->end, entries));
    FH_TRY(fh_require_length(call, a->strides, entries));
    FH_REQUIRE(call, __builtin_popcountll(a->ellipsisMask) <= 1, "ellipsisMask has more than one bit set");

    int skipped = part.shape.rank; /* by an ellipsis */
    for (int i = 0; i < entries; i++)
        skipped -= !masked(a->ellipsisMask, i) && !masked(a->newAxisMask, i);
    int new_axes[32], added = 0, dim = 0;
    for (int i = 0; i < entries; i++) {
        if (masked(a->ellipsisMask, i))
            dim += FH_MAX(skipped, 0);
        else if (masked(a->newAxisMask, i))
            new_axes[added++] = dim;
        else
            FH_TRY(apply_entry(call, a, i, &part, &dim));
    }
    FH_REQUIRE(call, part.shape.rank + added <= FH_MAX_RANK, "newAxisMask makes the rank %d; the limit is %d",
               part.shape.rank + added, FH_MAX_RANK);
    while (added-- > 0)
        part = fh_view_unsqueeze(&part, new_axes[added]);
    return fh_result_copy(call, &part);
}

#include "ops/core/define.h"
