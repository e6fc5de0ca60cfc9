#include "plan/primitives/histogram.h"

#include "base/macros.h"
#include "plan/primitive.h"
#include "plan/primitives/map.h"

enum { MOST_PARTS = 16, LEAST_PART = 1 << 14 };

void fh_histogram(fh_plan *plan, const fh_view *out, const fh_view *in, const fh_view *weights,
                  const fh_view *range)
{
    /* Counts are exact, so parts of the input can be counted side by side; sums of weights would round
       differently. */
    int64_t bins = out->shape.dim[0], worthwhile = fh_view_count(in) / (8 * bins + LEAST_PART);
    fh_view totals =
        fh_plan_temp(plan, ACL_DOUBLE,
                     &(fh_shape){2, {weights ? 1 : FH_MAX(1, FH_MIN(worthwhile, MOST_PARTS)), bins + 1}});
    fh_view none = fh_view_real(0), elements = fh_dense(plan, in, in->dtype);
    fh_view terms = weights ? fh_dense(plan, weights, weights->dtype) : none;
    elements.name = in->name;
    fh_histogram_params params = {0};
    fh_route_extend(&params.from_in, in->dtype, range ? ACL_DOUBLE : ACL_INT64);
    fh_route_extend(&params.from_weights, terms.dtype, ACL_DOUBLE);
    fh_plan_add(plan, FH_PRIMITIVE_histogram, 1, 3,
                (const fh_view *[]){&totals, &elements, &terms, range ? range : &none}, &params,
                sizeof params);
    totals = fh_view_select(&totals, 0, 0);
    totals = fh_view_slice(&totals, 0, 0, bins, 1);
    fh_copy(plan, out, &totals);
}
