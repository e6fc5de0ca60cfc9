/* The gradient of a convolution's weights, as a sum of matrix products of the output's gradient with chunks
   of the image's windows. A view has too few dimensions for all the taps, so each plane of them is done
   apart. */
#include "plan/primitives/convolve_backward.h"

#include "base/macros.h"
#include "plan/compose/chunks.h"
#include "plan/compose/composer.h"
#include "plan/compose/copy.h"
#include "plan/compose/pad.h"
#include "plan/primitives/matmul.h"

enum { LEADING = 3, LEAST_PLACES = 512, LARGEST_CHUNK = 1 << 24 };

/* [group, channel, image, ...] */
static fh_view by_channel(const fh_view *view)
{
    return fh_view_permute(view, (const int[]){1, 2, 0, 3, 4, 5});
}

static fh_view padded(fh_composer *composer, const fh_view *image, const fh_convolve_params *how)
{
    int64_t before[FH_MAX_RANK] = {0};
    fh_shape shape = image->shape;
    for (int d = 0; d < FH_SPATIAL_DIMS; d++)
        shape.dim[LEADING + d] += 2 * (before[LEADING + d] = how->padding[d]);
    if (fh_shape_equal(&shape, &image->shape))
        return *image;
    fh_view result = fh_composer_temp(composer, how->compute, &shape),
            zero = fh_view_scalar(how->compute, (fh_value){0});
    fh_pad_constant(&composer->plan, &result, image, before, &zero);
    return result;
}

/* [group, channel, two dimensions of taps, image, places...] for one plane of the weights. */
static fh_view windows_of(const fh_view *image, const fh_step *step, int64_t plane)
{
    const fh_convolve_params *how = fh_step_params(step);
    const int64_t *taps = step->view[FH_CONVOLVE_BACKWARD_OUT].shape.dim + LEADING;
    const int64_t *places = step->view[FH_CONVOLVE_BACKWARD_GRADIENT].shape.dim + LEADING;
    fh_view windows = by_channel(image);
    windows = fh_view_slice(&windows, LEADING, plane * how->dilation[0], places[0], how->stride[0]);
    for (int d = 1; d < FH_SPATIAL_DIMS; d++)
        windows =
            fh_view_windows(&windows, LEADING + d, places[d], how->stride[d], taps[d], how->dilation[d]);
    return fh_view_permute(&windows, (const int[]){0, 1, 6, 7, 2, 3, 4, 5});
}

/* Adds to `sums`, which are [group, output channel, input channel and taps]. */
static void add_plane(fh_composer *composer, const fh_view *sums, const fh_view *gradient,
                      const fh_view *windows)
{
    int64_t channels = sums->shape.dim[1], k = sums->shape.dim[2];
    fh_shape places = fh_view_select(gradient, 1, 0).shape;
    fh_chunks chunks = fh_chunks_first(&places, FH_MAX(composer->limits->chunk_elements / (k + channels),
                                                       FH_MIN(LEAST_PLACES, LARGEST_CHUNK / k)));
    do {
        fh_view out = fh_chunk_of(&chunks, sums, "0----"), a = fh_chunk_of(&chunks, gradient, "02345");
        fh_view b = fh_chunk_of(&chunks, windows, "04567");
        int64_t groups = out.shape.dim[0], count = fh_view_count(&a) / (groups * channels);
        a = fh_reshaped(&composer->plan, &a, &(fh_shape){3, {groups, channels, count}});
        b = fh_reshaped(&composer->plan, &b, &(fh_shape){3, {groups, k, count}});
        b = fh_view_transpose(&b, 1, 2);
        fh_matmul_as(&composer->plan, &(fh_product){&out, &a, &b, 1, .addend = &out});
    } while (fh_composer_flush(composer) && fh_chunks_next(&chunks));
}

void fh_compose_convolve_backward(fh_composer *composer, const fh_step *step)
{
    const fh_convolve_params *how = fh_step_params(step);
    const fh_view *out = &step->view[FH_CONVOLVE_BACKWARD_OUT];
    const int64_t *size = out->shape.dim;
    fh_view image = padded(composer, &step->view[FH_CONVOLVE_BACKWARD_IMAGE], how);
    fh_view gradient = by_channel(&step->view[FH_CONVOLVE_BACKWARD_GRADIENT]);
    fh_view sums = fh_composer_temp(composer, how->compute,
                                    &(fh_shape){3, {size[0], size[1], size[2] * size[4] * size[5]}});
    for (int64_t plane = 0; plane < size[LEADING] && !composer->plan.failed; plane++) {
        fh_view windows = windows_of(&image, step, plane), weights = fh_view_select(out, LEADING, plane);
        fh_fill_zero(&composer->plan, &sums);
        add_plane(composer, &sums, &gradient, &windows);
        fh_copy_reshaped(&composer->plan, &weights, &sums);
    }
}
