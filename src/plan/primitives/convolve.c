#include "plan/primitives/convolve.h"

#include "plan/primitive.h"
#include "plan/primitives/map.h"

/* Splits dimension `dim` into groups, and fills up the spatial dimensions. */
static fh_view grouped(const fh_view *view, int dim, int64_t groups)
{
    fh_view result = fh_view_split(view, dim, groups);
    while (result.shape.rank < 3 + FH_SPATIAL_DIMS)
        result = fh_view_unsqueeze(&result, 3);
    return result;
}

void fh_convolve(fh_plan *plan, const fh_convolution *convolution)
{
    int64_t groups = convolution->groups;
    fh_view out = grouped(convolution->out, 1, groups), image = grouped(convolution->image, 1, groups);
    fh_view weight = grouped(convolution->weight, 0, groups),
            zero = fh_view_scalar(convolution->how.compute, (fh_value){0});
    if (convolution->how.transposed)
        weight = fh_view_transpose(&weight, 1, 2);
    fh_view bias = fh_view_expand(convolution->bias ? convolution->bias : &zero,
                                  &(fh_shape){1, {convolution->out->shape.dim[1]}});
    bias = fh_view_unsqueeze(&bias, 1);
    bias = grouped(&bias, 0, groups);
    bias.shape.rank--;
    fh_shape padded = image.shape;
    for (int d = 0; d < FH_SPATIAL_DIMS && !convolution->how.transposed; d++)
        padded.dim[3 + d] += 2 * convolution->how.padding[d];
    if (fh_view_count(&out) == 0 || fh_view_count(&image) == 0)
        fh_copy(plan, &out, &bias);
    else if (!fh_shape_valid(&padded))
        fh_plan_fail(plan, "the padded input would be larger than the limit of 2^48");
    else
        fh_plan_add(plan, FH_PRIMITIVE_convolve, 1, FH_CONVOLVE_VIEWS - 1,
                    (const fh_view *[]){&out, &image, &weight, &bias}, &convolution->how,
                    sizeof convolution->how);
}
