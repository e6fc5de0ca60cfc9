/* Pooling over the last two dimensions. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "plan/primitives/pool.h"

/* Reads an array with one value, or one for each dimension. */
static aclnnStatus read_pair(const fh_call *call, fh_ints array, int64_t least, int64_t *first,
                             int64_t *second)
{
    FH_REQUIRE(call, array.count == 1 || array.count == 2, "%s has %" PRId64 " values; it must have 1 or 2",
               array.name, array.count);
    *first = array.values[0];
    *second = array.values[array.count - 1];
    FH_REQUIRE(call, FH_MIN(*first, *second) >= least && FH_MAX(*first, *second) <= INT32_MAX,
               "%s holds %" PRId64 " and %" PRId64 "; each must be from %" PRId64 " to 2^31 - 1", array.name,
               *first, *second, least);
    return ACLNN_SUCCESS;
}

/* Every window must meet the input. */
static aclnnStatus count_windows(const fh_call *call, const char *padding, bool round_up, fh_sliding *s)
{
    FH_REQUIRE(call, FH_MIN(s->before, s->after) >= 0 && FH_MAX(s->before, s->after) <= s->kernel / 2,
               "%s holds %" PRId64 " and %" PRId64 "; each must be from 0 to half the kernel's %" PRId64,
               padding, s->before, s->after, s->kernel);
    int64_t room = s->size + s->before + s->after - s->kernel + (round_up ? s->stride - 1 : 0);
    FH_REQUIRE(call, s->size > 0 && room >= 0,
               "self has a side of %" PRId64 ", too small for a kernel of %" PRId64, s->size, s->kernel);
    s->count = FH_MIN(room, s->size + s->before - 1) / s->stride + 1;
    return ACLNN_SUCCESS;
}

/* The strides may be empty. */
static aclnnStatus read_windows(const fh_call *call, const fh_view *self, fh_ints kernel, fh_ints strides,
                                bool stride_is_kernel, fh_sliding s[2])
{
    FH_TRY(fh_require_rank(call, self, 3, 4));
    FH_TRY(read_pair(call, kernel, 1, &s[0].kernel, &s[1].kernel));
    for (int d = 0; d < 2; d++) {
        s[d].size = self->shape.dim[self->shape.rank - 2 + d];
        s[d].stride = stride_is_kernel ? s[d].kernel : 1;
    }
    return strides.count ? read_pair(call, strides, 1, &s[0].stride, &s[1].stride) : ACLNN_SUCCESS;
}

static aclnnStatus read_even_padding(const fh_call *call, fh_ints padding, fh_sliding s[2])
{
    FH_TRY(read_pair(call, padding, 0, &s[0].before, &s[1].before));
    s[0].after = s[0].before;
    s[1].after = s[1].before;
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_windows(fh_call *call, const fh_view *self, const char *padding, bool round_up,
                                fh_pool_params *how)
{
    fh_shape shape = self->shape;
    fh_view *out;
    for (int d = 0; d < 2; d++) {
        FH_TRY(count_windows(call, padding, round_up, &how->along[d]));
        shape.dim[shape.rank - 2 + d] = how->along[d].count;
    }
    FH_TRY(fh_result(call, self->dtype, &shape, 0, &out));
    fh_pool(call->plan, out, self, how);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_average_pool(fh_call *call, const aclnnAvgPool2d_arguments *a)
{
    fh_pool_params how = {
        .averages = true, .counts_padding = a->countIncludePad, .divisor = a->divisorOverride};
    FH_TRY(read_windows(call, a->self, a->kernelSize, a->strides, true, how.along));
    FH_TRY(read_even_padding(call, a->paddings, how.along));
    return plan_windows(call, a->self, a->paddings.name, a->ceilMode, &how);
}

static aclnnStatus plan_max_pool(fh_call *call, const aclnnMaxPool_arguments *a)
{
    fh_pool_params how = {.averages = false};
    FH_TRY(read_windows(call, a->self, a->kernelShape, a->strides, false, how.along));
    FH_REQUIRE(call, a->autoPad == 0, "autoPad is %" PRId64 "; it must be 0", a->autoPad);
    for (int64_t i = 0; i < a->dilations.count; i++)
        FH_REQUIRE(call, a->dilations.values[i] == 1, "dilations holds %" PRId64 "; only 1 is implemented",
                   a->dilations.values[i]);
    FH_REQUIRE(call, a->pads.count <= 2 || a->pads.count == 4,
               "pads has %" PRId64 " values; it must have 0, 1, 2 or 4", a->pads.count);
    for (int d = 0; a->pads.count == 4 && d < 2; d++) {
        how.along[d].before = a->pads.values[d];
        how.along[d].after = a->pads.values[2 + d];
    }
    if (a->pads.count == 1 || a->pads.count == 2)
        FH_TRY(read_even_padding(call, a->pads, how.along));
    return plan_windows(call, a->self, a->pads.name, a->ceilMode, &how);
}

#include "ops/core/define.h"
