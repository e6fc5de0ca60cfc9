#include "plan/primitives/convolve_backward.h"

#include "plan/compose/copy.h"
#include "plan/primitive.h"

void fh_convolve_backward(fh_plan *plan, const fh_view *out, const fh_view *image, const fh_view *gradient,
                          int64_t groups, const fh_convolve_params *how)
{
    if (fh_view_count(image) == 0 || fh_view_count(gradient) == 0) {
        fh_fill_zero(plan, out);
        return;
    }
    fh_view views[] = {fh_view_split(out, 0, groups), fh_view_split(image, 1, groups),
                       fh_view_split(gradient, 1, groups)};
    for (int v = 0; v < FH_CONVOLVE_BACKWARD_VIEWS; v++)
        while (views[v].shape.rank < 3 + FH_SPATIAL_DIMS)
            views[v] = fh_view_unsqueeze(&views[v], 3);
    fh_plan_add(plan, FH_PRIMITIVE_convolve_backward, 1, FH_CONVOLVE_BACKWARD_VIEWS - 1,
                (const fh_view *[]){&views[0], &views[1], &views[2]}, how, sizeof *how);
}
