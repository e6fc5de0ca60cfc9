#include "plan/primitives/compact.h"

#include "base/macros.h"
#include "plan/formula.h"
#include "plan/primitive.h"
#include "plan/primitives/map.h"

fh_view fh_compact(fh_plan *plan, const fh_view *out, const fh_view *values, const fh_view *mask)
{
    fh_view number = fh_plan_temp(plan, ACL_INT64, &(fh_shape){0});
    fh_view scratch =
        fh_plan_temp(plan, ACL_INT64, &(fh_shape){1, {FH_CEIL_DIV(fh_view_count(values), FH_COMPACT_BLOCK)}});
    fh_view dense_values = fh_dense(plan, values, values->dtype),
            dense_mask = fh_dense(plan, mask, mask->dtype);
    fh_plan_add(plan, FH_PRIMITIVE_compact, 3, 2,
                (const fh_view *[]){out, &number, &scratch, &dense_values, &dense_mask}, NULL, 0);
    return number;
}

fh_view fh_compact_slices(fh_plan *plan, const fh_view *out, const fh_view *values, int dim,
                          const fh_view *mask)
{
    fh_view vector = *out, spread = *mask;
    fh_view_reshape(out, &(fh_shape){1, {fh_view_count(out)}}, &vector);
    while (spread.shape.rank < values->shape.rank - dim)
        spread = fh_view_unsqueeze(&spread, spread.shape.rank);
    spread = fh_view_expand(&spread, &values->shape);
    fh_view number = fh_compact(plan, &vector, values, &spread);
    fh_view each = fh_view_integer(fh_view_count(values) / fh_view_count(mask));
    if (each.value.i64 > 1)
        FH_MAP(plan, div_trunc, ACL_INT64, &number, &number, &each);
    return number;
}
