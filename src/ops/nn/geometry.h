/* The arguments that a convolution and its gradient share. */
#pragma once

#include "ops/core/call.h"
#include "plan/primitives/convolve.h"

typedef struct fh_convolution_arguments {
    const fh_view *input, *weight, *bias;
    fh_ints stride, padding, dilation, outputPadding;
    int64_t transposed, groups, cubeMathType;
} fh_convolution_arguments;

/* From a row's arguments, which have the same names. */
#define FH_CONVOLUTION_ARGUMENTS(a, bias)                                                                 \
    (&(fh_convolution_arguments){(a)->input, (a)->weight, bias, (a)->stride, (a)->padding, (a)->dilation, \
                                 (a)->outputPadding, (a)->transposed, (a)->groups, (a)->cubeMathType})

/* Checks them, and gives the primitive's parameters and the shape of the output. */
aclnnStatus fh_read_convolution(const fh_call *call, const fh_convolution_arguments *a,
                                fh_convolve_params *how, fh_shape *shape);
