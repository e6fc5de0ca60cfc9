/* The gradients of a convolution. That of its input is the transposed convolution, and the reverse. */
#include "ops/core/declare.h"
#include "ops/nn/geometry.h"
#include "ops/nn/wanted.h"
#include "plan/primitives/convolve_backward.h"
#include "plan/primitives/reduce.h"

static aclnnStatus plan_convolution_backward(fh_call *call, const aclnnConvolutionBackward_arguments *a)
{
    const fh_view *g = a->gradOutput;
    fh_convolve_params how;
    fh_shape shape;
    FH_TRY(fh_read_convolution(call, FH_CONVOLUTION_ARGUMENTS(a, NULL), &how, &shape));
    FH_TRY(fh_require_shape(call, g, &shape));
    how.compute = fh_promote(how.compute, g->dtype);
    fh_view *out[FH_GRADIENTS] = {0}, bias = {.dtype = a->weight->dtype, .shape = {1, {shape.dim[1]}}};
    FH_TRY(fh_wanted_gradients(call, a->outputMask, (fh_output[]){a->gradInput, a->gradWeight, a->gradBias},
                               (const fh_view *[]){a->input, a->weight, &bias}, out));
    if (out[FH_OF_BIAS])
        fh_reduce(call->plan, FH_SUM, how.compute, out[FH_OF_BIAS], g, ((1U << shape.rank) - 1) & ~2U);
    if (out[FH_OF_WEIGHT])
        fh_convolve_backward(call->plan, out[FH_OF_WEIGHT], how.transposed ? g : a->input,
                             how.transposed ? a->input : g, a->groups, &how);
    how.transposed = !how.transposed;
    if (out[FH_OF_INPUT])
        fh_convolve(
            call->plan,
            &(fh_convolution){
                .out = out[FH_OF_INPUT], .image = g, .weight = a->weight, .groups = a->groups, .how = how});
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
