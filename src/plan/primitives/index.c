#include "plan/primitives/index.h"

#include "plan/formula.h"
#include "plan/primitive.h"
#include "plan/primitives/map.h"

void fh_index(fh_plan *plan, fh_index_mode mode, const fh_view *plain, const fh_view *indexed, int dim,
              const fh_view *index)
{
    if (fh_view_count(plain) == 0)
        return;
    fh_view positions = fh_dense(plan, index, ACL_INT64);
    positions = fh_view_expand(&positions, &plain->shape);
    positions.name = index->name;
    fh_index_params params = {mode, dim, fh_kernel_for(FH_FORMULA_add, plain->dtype)};
    const fh_view *views[] = {mode == FH_GATHER ? plain : indexed, mode == FH_GATHER ? indexed : plain,
                              &positions};
    fh_plan_add(plan, FH_PRIMITIVE_index, 1, 2, views, &params, sizeof params);
}

void fh_index_slices(fh_plan *plan, fh_index_mode mode, const fh_view *plain, const fh_view *indexed, int dim,
                     const fh_view *index)
{
    fh_view aligned = *index;
    while (aligned.shape.rank < plain->shape.rank - dim)
        aligned = fh_view_unsqueeze(&aligned, aligned.shape.rank);
    fh_index(plan, mode, plain, indexed, dim, &aligned);
}
