#include "plan/primitives/attend.h"

#include "plan/compose/copy.h"
#include "plan/primitive.h"

void fh_attend(fh_plan *plan, const fh_attention *attention)
{
    if (fh_view_count(&attention->out) == 0 || attention->key.shape.dim[2] == 0) {
        fh_fill_zero(plan, &attention->out);
        return;
    }
    const fh_view *views[] = {&attention->out,   &attention->query, &attention->key,
                              &attention->value, &attention->shift, &attention->mask};
    fh_view grouped[FH_ATTEND_VIEWS];
    for (int v = 0; v < FH_ATTEND_VIEWS; v++) {
        grouped[v] = fh_view_split(views[v], 1, attention->key.shape.dim[1]);
        views[v] = &grouped[v];
    }
    fh_attend_params params = {attention->scale};
    fh_plan_add(plan, FH_PRIMITIVE_attend, 1, FH_ATTEND_VIEWS - 1, views, &params, sizeof params);
}
