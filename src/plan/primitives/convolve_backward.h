/* convolve_backward: the gradient of the weights of a convolution that is not transposed. Each is the sum,
   over all images and places, of the output's gradient times the element that its tap reads. Sums are formed
   in `compute` in any order.

   The step's views are those named by FH_CONVOLVE_BACKWARD_*, with three spatial dimensions, in any layout.
   None is empty. Its parameters are convolve's. */
#pragma once

#include "plan/primitives/convolve.h"

enum {
    FH_CONVOLVE_BACKWARD_OUT,      /* [group, output channel, input channel, ...] */
    FH_CONVOLVE_BACKWARD_IMAGE,    /* [image, group, input channel, ...] */
    FH_CONVOLVE_BACKWARD_GRADIENT, /* [image, group, output channel, ...] */
    FH_CONVOLVE_BACKWARD_VIEWS,
};

/* The views are as fh_convolve takes a weight, an image and an output. */
void fh_convolve_backward(fh_plan *plan, const fh_view *out, const fh_view *image, const fh_view *gradient,
                          int64_t groups, const fh_convolve_params *how);
