/* Operators that reorder, reshape or repeat the elements of one tensor. */
#include <inttypes.h>

#include "ops/core/declare.h"

static aclnnStatus permute(const fh_call *call, const fh_view *view, fh_ints dims, fh_view *permuted)
{
    int rank = view->shape.rank, order[FH_MAX_RANK];
    unsigned named;
    FH_TRY(fh_require_length(call, dims, rank));
    FH_TRY(fh_dim_set(call, dims, rank, &named));
    for (int d = 0; d < rank; d++)
        order[d] = (int)(dims.values[d] + rank) % rank;
    *permuted = fh_view_permute(view, order);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_permute(fh_call *call, const aclnnPermute_arguments *a)
{
    fh_view permuted;
    FH_TRY(permute(call, a->self, a->dims, &permuted));
    return fh_result_copy(call, &permuted);
}

static aclnnStatus result_reshaped(fh_call *call, const fh_view *view, const fh_shape *shape)
{
    fh_view *out;
    FH_TRY(fh_result_like(call, view, shape, &out));
    fh_copy_reshaped(call->plan, out, view);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_confusion_transpose(fh_call *call, const aclnnConfusionTranspose_arguments *a)
{
    const fh_view *x = a->x;
    fh_shape shape;
    FH_TRY(fh_shape_argument(call, a->shape, &shape));
    FH_REQUIRE(call, fh_shape_valid(&shape) && fh_shape_count(&shape) == fh_view_count(x),
               "shape is %s; it must have as many elements as x, %s", fh_shape_text(&shape).text,
               fh_shape_text(&x->shape).text);
    bool transpose_first = a->transpose_first;
    fh_view view = transpose_first ? *x : fh_reshaped(call->plan, x, &shape);
    FH_TRY(permute(call, &view, a->perm, &view));
    return result_reshaped(call, &view, transpose_first ? &shape : &view.shape);
}

static aclnnStatus plan_flatten(fh_call *call, const aclnnFlatten_arguments *a)
{
    const fh_view *self = a->self;
    int rank = self->shape.rank, axis = rank;
    if (a->axis != rank)
        FH_TRY(fh_dim(call, "axis", a->axis, rank, &axis));
    fh_shape shape = {2, {1, 1}};
    for (int d = 0; d < rank; d++)
        shape.dim[d >= axis] *= self->shape.dim[d];
    return result_reshaped(call, self, &shape);
}

static aclnnStatus plan_expand(fh_call *call, const aclnnExpand_arguments *a)
{
    const fh_view *self = a->self;
    fh_view target = {.name = "size"};
    FH_TRY(fh_shape_argument(call, a->size, &target.shape));
    /* -1 keeps a dimension as it is. */
    for (int d = target.shape.rank, old = self->shape.rank; d-- > 0 && old-- > 0;)
        if (target.shape.dim[d] == -1)
            target.shape.dim[d] = self->shape.dim[old];
    FH_TRY(fh_require_broadcast(call, self, &target));
    fh_view expanded = fh_view_expand(self, &target.shape);
    return fh_result_copy(call, &expanded);
}

static aclnnStatus plan_repeat_whole(fh_call *call, const aclnnRepeat_arguments *a)
{
    fh_view self = *a->self, *out;
    fh_shape shape;
    FH_TRY(fh_shape_argument(call, a->repeats, &shape));
    FH_REQUIRE(call, shape.rank >= self.shape.rank,
               "repeats has %d values; it must have at least the rank of self, %d", shape.rank,
               self.shape.rank);
    while (self.shape.rank < shape.rank)
        self = fh_view_unsqueeze(&self, 0);
    for (int d = 0; d < shape.rank; d++) {
        FH_REQUIRE(call, shape.dim[d] >= 0, "repeats holds %" PRId64 "; it must not be negative",
                   shape.dim[d]);
        shape.dim[d] = fh_size_product(shape.dim[d], self.shape.dim[d]);
    }
    FH_TRY(fh_result_like(call, &self, &shape, &out));
    fh_copy_repeated(call->plan, out, &self, FH_TILE);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_repeat_interleave(fh_call *call, const aclnnRepeatInterleaveIntWithDim_arguments *a)
{
    fh_view self = fh_view_at_least_1d(a->self), *out;
    int64_t repeats = a->repeats, stated = a->outputSize;
    int dim;
    FH_REQUIRE(call, repeats >= 0, "repeats is %" PRId64 "; it must not be negative", repeats);
    FH_TRY(fh_dim(call, "dim", a->dim, self.shape.rank, &dim));
    fh_shape shape = self.shape;
    shape.dim[dim] = fh_size_product(shape.dim[dim], repeats);
    FH_REQUIRE(call, stated == shape.dim[dim], "outputSize is %" PRId64 "; it must be %" PRId64, stated,
               shape.dim[dim]);
    FH_TRY(fh_result_like(call, &self, &shape, &out));
    fh_copy_repeated(call->plan, out, &self, FH_INTERLEAVE);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_channel_shuffle(fh_call *call, const aclnnChannelShuffle_arguments *a)
{
    const fh_view *self = a->self;
    int64_t groups = a->groups;
    FH_TRY(fh_require_rank(call, self, 3, FH_MAX_RANK - 1));
    int64_t channels = self->shape.dim[1];
    FH_REQUIRE(call, groups > 0 && channels % groups == 0,
               "groups is %" PRId64 "; it must be positive and divide the %" PRId64 " channels", groups,
               channels);
    fh_view *out;
    FH_TRY(fh_result(call, self->dtype, &self->shape, 0, &out));
    if (channels == 0)
        return ACLNN_SUCCESS;
    fh_view from = fh_view_split(self, 1, groups), to = fh_view_split(out, 1, channels / groups);
    from = fh_view_transpose(&from, 1, 2);
    fh_copy(call->plan, &to, &from);
    return ACLNN_SUCCESS;
}

/* Each rolled dimension, from d on, is two pieces that change places. */
static void roll(fh_plan *plan, const fh_view *out, const fh_view *in, const int64_t *shifts, int d)
{
    if (d == in->shape.rank) {
        fh_copy(plan, out, in);
        return;
    }
    int64_t size = in->shape.dim[d], shift = shifts[d];
    for (int wrapped = 0; wrapped <= (shift != 0); wrapped++) {
        int64_t count = wrapped ? shift : size - shift;
        fh_view to = fh_view_slice(out, d, wrapped ? 0 : shift, count, 1);
        fh_view from = fh_view_slice(in, d, wrapped ? size - shift : 0, count, 1);
        roll(plan, &to, &from, shifts, d + 1);
    }
}

static int64_t add_shift(int64_t total, int64_t shift, int64_t size)
{
    return size ? (total + shift % size + size) % size : 0;
}

static void roll_flattened(fh_plan *plan, const fh_view *out, const fh_view *in, int64_t shift)
{
    fh_shape flat = {1, {fh_view_count(in)}};
    fh_view from = fh_reshaped(plan, in, &flat), to;
    bool direct = fh_view_reshape(out, &flat, &to);
    if (!direct)
        to = fh_plan_temp(plan, out->dtype, &flat);
    shift = add_shift(0, shift, flat.dim[0]);
    roll(plan, &to, &from, &shift, 0);
    if (!direct)
        fh_copy_reshaped(plan, out, &to);
}

static aclnnStatus plan_roll(fh_call *call, const aclnnRoll_arguments *a)
{
    const fh_view *x = a->x;

    fh_view *out;
    FH_TRY(fh_require_length(call, a->shifts, FH_MAX(a->dims.count, 1)));
    FH_TRY(fh_result_like(call, x, &x->shape, &out));
    if (a->dims.count == 0) {
        roll_flattened(call->plan, out, x, a->shifts.values[0]);
        return ACLNN_SUCCESS;
    }
    int64_t total[FH_MAX_RANK] = {0};
    for (int64_t i = 0; i < a->dims.count; i++) {
        int dim;
        FH_TRY(fh_dim(call, "dims", a->dims.values[i], x->shape.rank, &dim));
        total[dim] = add_shift(total[dim], a->shifts.values[i], x->shape.rank ? x->shape.dim[dim] : 1);
    }
    roll(call->plan, out, x, total, 0);
    fh_plan_side_by_side(call->plan, 0);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
