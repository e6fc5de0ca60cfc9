#include "ops/nn/geometry.h"

#include <inttypes.h>

#include "ops/core/checks.h"

/* Reads one value, or one for each of the input's spatial dimensions. The others get `least`. */
static aclnnStatus read_spatial(const fh_call *call, fh_ints given, int count, int64_t least, int64_t *values)
{
    int first = FH_SPATIAL_DIMS - count;
    if (given.count != 1)
        FH_TRY(fh_require_length(call, given, count));
    for (int d = 0; d < FH_SPATIAL_DIMS; d++) {
        values[d] = d < first ? least : given.values[given.count == 1 ? 0 : d - first];
        FH_REQUIRE(call, values[d] >= least && values[d] <= INT32_MAX,
                   "%s holds %" PRId64 "; it must be from %" PRId64 " to 2^31 - 1", given.name, values[d],
                   least);
    }
    return ACLNN_SUCCESS;
}

/* Reads the attributes, and sets the spatial sizes in `shape`, which begins as the input's. */
static aclnnStatus read_geometry(const fh_call *call, const fh_convolution_arguments *a,
                                 fh_convolve_params *c, fh_shape *shape)
{
    const fh_shape *kernel = &a->weight->shape;
    bool transposed = a->transposed;
    int spatial = shape->rank - 2;
    int64_t extra[FH_SPATIAL_DIMS] = {0};
    FH_TRY(read_spatial(call, a->stride, spatial, 1, c->stride));
    FH_TRY(read_spatial(call, a->padding, spatial, 0, c->padding));
    FH_TRY(read_spatial(call, a->dilation, spatial, 1, c->dilation));
    if (transposed && a->outputPadding.count)
        FH_TRY(read_spatial(call, a->outputPadding, spatial, 0, extra));
    for (int dim = 2, d = FH_SPATIAL_DIMS + 2 - shape->rank; d < FH_SPATIAL_DIMS; dim++, d++) {
        FH_REQUIRE(call, extra[d] < FH_MAX(c->stride[d], c->dilation[d]),
                   "outputPadding holds %" PRId64 "; it must be less than the stride or the dilation",
                   extra[d]);
        int64_t span = fh_size_product(kernel->dim[dim] - 1, c->dilation[d]), size = -1;
        int64_t length = fh_size_product(shape->dim[dim] - 1, transposed ? c->stride[d] : 1);
        if (FH_MIN(span, length) >= 0 && FH_MAX(span, length) <= FH_MAX_ELEMENTS)
            size =
                transposed ? length + span + extra[d] - 2 * c->padding[d] : length - span + 2 * c->padding[d];
        FH_REQUIRE(call, size >= 0,
                   "input has shape %s, which with weight, %s, and this padding leaves no output",
                   fh_shape_text(&a->input->shape).text, fh_shape_text(kernel).text);
        shape->dim[dim] = (transposed ? size : size / c->stride[d]) + 1;
    }
    return ACLNN_SUCCESS;
}

static aclnnStatus check_operands(const fh_call *call, const fh_convolution_arguments *a, int64_t *channels)
{
    const fh_view *input = a->input, *weight = a->weight, *bias = a->bias;
    const int64_t groups = a->groups, *size = weight->shape.dim;
    bool transposed = a->transposed;

    FH_REQUIRE(call, input->format != ACL_FORMAT_NHWC && input->format != ACL_FORMAT_NDHWC,
               "input has a format with the channels last, which is not implemented; pass a permuted view");
    FH_TRY(fh_require_rank(call, input, 3, 2 + FH_SPATIAL_DIMS));
    FH_TRY(fh_require_rank(call, weight, input->shape.rank, input->shape.rank));
    FH_REQUIRE(call, groups > 0 && groups <= FH_MAX(size[0], 1) && size[0] % groups == 0,
               "groups is %" PRId64 "; it must divide the first size of weight, %" PRId64, groups, size[0]);
    FH_REQUIRE(call, input->shape.dim[1] == (transposed ? size[0] : size[1] * groups),
               "weight has shape %s, which in %" PRId64 " groups does not fit the channels of input, %s",
               fh_shape_text(&weight->shape).text, groups, fh_shape_text(&input->shape).text);
    *channels = transposed ? size[1] * groups : size[0];
    FH_REQUIRE(call, !bias || fh_shape_equal(&bias->shape, &(fh_shape){1, {*channels}}),
               "bias has shape %s; it must be [%" PRId64 "]", fh_shape_text(&bias->shape).text, *channels);
    return fh_require_cube_math(call, a->cubeMathType);
}

aclnnStatus fh_read_convolution(const fh_call *call, const fh_convolution_arguments *a,
                                fh_convolve_params *how, fh_shape *shape)
{
    *how = (fh_convolve_params){.transposed = a->transposed,
                                .compute = fh_widened(fh_promote(a->input->dtype, a->weight->dtype))};
    *shape = a->input->shape;
    FH_TRY(check_operands(call, a, &shape->dim[1]));
    return read_geometry(call, a, how, shape);
}
