#include "plan/primitives/fft.h"

#include "plan/primitive.h"

static fh_view as_rows(const fh_view *view)
{
    int64_t length = view->shape.dim[view->shape.rank - 1];
    fh_view rows;
    fh_view_reshape(view, &(fh_shape){2, {fh_view_count(view) / length, length}}, &rows);
    return rows;
}

void fh_fft(fh_plan *plan, fh_fft_direction direction, const fh_view *out, const fh_view *in)
{
    if (plan->failed || fh_view_count(in) == 0)
        return;
    fh_view spectra = as_rows(out), signals = as_rows(in);
    fh_fft_params params = {direction};
    fh_plan_add(plan, FH_PRIMITIVE_fft, 1, 1, (const fh_view *[]){&spectra, &signals}, &params,
                sizeof params);
}
