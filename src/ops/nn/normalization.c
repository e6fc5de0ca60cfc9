/* Softmax and normalisation layers. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "plan/compose/layer.h"
#include "plan/compose/statistics.h"

static aclnnStatus plan_softmax(fh_call *call, const aclnnSoftmax_arguments *a)
{
    const fh_view *self = a->self;
    fh_view *out;
    int dim;
    FH_TRY(fh_dim(call, "dim", a->dim, self->shape.rank, &dim));
    FH_TRY(fh_result(call, self->dtype, &self->shape, 0, &out));
    fh_softmax(call->plan, out, self, 1U << dim);
    return ACLNN_SUCCESS;
}

/* The last dimensions of `in`, which must have the shape that the named argument gives. */
static aclnnStatus trailing_dims(const fh_call *call, const char *name, const fh_shape *shape,
                                 const fh_view *in, unsigned *dims)
{
    int first = in->shape.rank - shape->rank;
    bool matches = shape->rank > 0 && first >= 0;
    for (int d = 0; matches && d < shape->rank; d++)
        matches = shape->dim[d] == in->shape.dim[first + d];
    *dims = 0;
    FH_REQUIRE(call, matches, "%s gives the shape %s; it must be the end of %s's, %s", name,
               fh_shape_text(shape).text, in->name, fh_shape_text(&in->shape).text);
    *dims = ~0U << first;
    return ACLNN_SUCCESS;
}

/* Callers shape their statistics in many ways, so only the number of elements is checked. */
static aclnnStatus statistic_result(fh_call *call, fh_output output, aclDataType dtype, const fh_shape *shape,
                                    const fh_view **statistic)
{
    fh_view *view = NULL;
    aclnnStatus status = fh_result_in(call, output, dtype, shape, FH_SAME_COUNT, &view);
    *statistic = view;
    return status;
}

static aclnnStatus plan_layer_norm(fh_call *call, const aclnnLayerNorm_arguments *a)
{
    const fh_view *input = a->input;
    fh_layer l = {FH_LAYER_NORM, .epsilon = a->eps, .in = input, .weight = a->weightOptional,
                  .bias = a->biasOptional};
    fh_shape shape;
    fh_view *out;
    FH_TRY(fh_shape_argument(call, a->normalizedShape, &shape));
    FH_TRY(trailing_dims(call, a->normalizedShape.name, &shape, input, &l.dims));
    FH_TRY(fh_require_shape(call, l.weight, &shape));
    FH_TRY(fh_require_shape(call, l.bias, &shape));
    FH_TRY(fh_result_in(call, a->out, input->dtype, &input->shape, 0, &out));
    shape = fh_reduced_shape(&input->shape, l.dims, true);
    FH_TRY(statistic_result(call, a->meanOutOptional, input->dtype, &shape, &l.mean));
    FH_TRY(statistic_result(call, a->rstdOutOptional, input->dtype, &shape, &l.rstd));
    l.out = out;
    fh_standardize(call->plan, &l, 1);
    return ACLNN_SUCCESS;
}

/* Completes a layer whose input and weight are set. */
static aclnnStatus read_rms_layer(fh_call *call, fh_output y, fh_output rstd, fh_layer *l)
{
    fh_view *out;
    FH_TRY(trailing_dims(call, l->weight->name, &l->weight->shape, l->in, &l->dims));
    FH_TRY(fh_result_in(call, y, l->in->dtype, &l->in->shape, 0, &out));
    l->out = out;
    fh_shape shape = fh_reduced_shape(&l->in->shape, l->dims, true);
    return statistic_result(call, rstd, fh_statistics_dtype(l->in), &shape, &l->rstd);
}

static aclnnStatus plan_rms_norm(fh_call *call, const aclnnRmsNorm_arguments *a)
{
    fh_layer l = {FH_RMS_NORM, .epsilon = a->epsilon, .in = a->x, .weight = a->gamma};
    FH_TRY(read_rms_layer(call, a->yOut, a->rstdOut, &l));
    fh_standardize(call->plan, &l, 1);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_add_rms_norm(fh_call *call, const aclnnAddRmsNorm_arguments *a)
{
    fh_layer l = {FH_RMS_NORM, .epsilon = a->epsilon, .in = a->x1, .weight = a->gamma};
    fh_view *sum;
    FH_TRY(read_rms_layer(call, a->yOut, a->rstdOut, &l));
    FH_TRY(fh_require_shape(call, a->x2, &a->x1->shape));
    FH_TRY(fh_result_in(call, a->xOut, a->x1->dtype, &a->x1->shape, 0, &sum));
    FH_MAP(call->plan, add, fh_promote(a->x1->dtype, a->x2->dtype), sum, a->x1, a->x2);
    l.in = sum;
    fh_standardize(call->plan, &l, 1);
    return ACLNN_SUCCESS;
}

/* One number for each channel, as [groups, channels in a group, 1]. */
static aclnnStatus per_channel(fh_call *call, const fh_view *given, const fh_shape *grouped, fh_view *view,
                               const fh_view **factor)
{
    int64_t channels = grouped->dim[1] * grouped->dim[2];
    if (!given)
        return ACLNN_SUCCESS;
    FH_REQUIRE(call, fh_view_count(given) == channels, "%s has shape %s; it must have C elements, %" PRId64,
               given->name, fh_shape_text(&given->shape).text, channels);
    *view = fh_reshaped(call->plan, given, &(fh_shape){3, {grouped->dim[1], grouped->dim[2], 1}});
    *factor = view;
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_group_norm(fh_call *call, const aclnnGroupNorm_arguments *a)
{
    const fh_view *self = a->self;
    int64_t batch = a->N, channels = a->C, area = a->HxW;
    int64_t groups = a->group;
    FH_REQUIRE(call, groups > 0 && channels >= 0 && channels % groups == 0,
               "group is %" PRId64 "; it must be a positive divisor of C, %" PRId64, groups, channels);
    fh_shape grouped = {4, {batch, groups, channels / groups, area}}, statistics = {4, {batch, groups, 1, 1}};
    FH_REQUIRE(call, fh_shape_valid(&grouped) && fh_shape_count(&grouped) == fh_view_count(self),
               "N, C and HxW are %" PRId64 ", %" PRId64 " and %" PRId64
               "; their product must be the size of %s, %s",
               batch, channels, area, self->name, fh_shape_text(&self->shape).text);

    fh_layer l = {FH_LAYER_NORM, ~0U << 2, .epsilon = a->eps};
    fh_view *out, weight, bias, mean, rstd, target;
    FH_TRY(per_channel(call, a->gamma, &grouped, &weight, &l.weight));
    FH_TRY(per_channel(call, a->beta, &grouped, &bias, &l.bias));
    FH_TRY(fh_result_in(call, a->out, self->dtype, &self->shape, 0, &out));
    FH_TRY(statistic_result(call, a->meanOut, self->dtype, &(fh_shape){2, {batch, groups}}, &l.mean));
    FH_TRY(statistic_result(call, a->rstdOut, self->dtype, &(fh_shape){2, {batch, groups}}, &l.rstd));
    mean = fh_reshaped(call->plan, l.mean, &statistics);
    rstd = fh_reshaped(call->plan, l.rstd, &statistics);

    fh_view in = fh_reshaped(call->plan, self, &grouped);
    bool direct = fh_view_reshape(out, &grouped, &target);
    if (!direct)
        target = fh_plan_temp(call->plan, out->dtype, &grouped);
    l = (fh_layer){l.normalizer, l.dims, l.epsilon, &target, &in, l.weight, l.bias, &mean, &rstd};
    fh_standardize(call->plan, &l, l.weight || l.bias ? area : 1);
    if (!direct)
        fh_copy_reshaped(call->plan, out, &target);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
