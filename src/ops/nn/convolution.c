/* Convolution in one to three dimensions, and its transpose. */
#include "ops/core/declare.h"
#include "ops/nn/geometry.h"

static aclnnStatus plan_convolution(fh_call *call, const aclnnConvolution_arguments *a)
{
    fh_convolve_params how;
    fh_shape shape;
    fh_view *out;
    FH_TRY(fh_read_convolution(call, FH_CONVOLUTION_ARGUMENTS(a, a->bias), &how, &shape));
    FH_TRY(fh_result(call, fh_promote(a->input->dtype, a->weight->dtype), &shape, 0, &out));
    fh_convolve(call->plan, &(fh_convolution){out, a->input, a->weight, a->bias, a->groups, how});
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
