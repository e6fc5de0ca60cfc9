#include "plan/primitives/random.h"

#include "plan/primitive.h"

fh_view fh_random_words(const fh_shape *shape, aclDataType dtype, int series)
{
    fh_view words = fh_view_dense(FH_SLOT_INDEX, dtype, shape);
    words.offset = series * FH_MAX_ELEMENTS;
    return words;
}

void fh_random(fh_plan *plan, const fh_generator *generator, int formula, aclDataType compute,
               const fh_view *out, int count, const fh_view *const *inputs)
{
    if (fh_view_count(out) == 0)
        return;
    fh_view merged[1 + FH_MAX_INPUTS];
    const fh_view *views[3 + FH_MAX_INPUTS];
    for (int v = 0; v <= count; v++) {
        merged[v] = v ? fh_view_expand(inputs[v - 1], &out->shape) : *out;
        views[v] = &merged[v];
    }
    fh_views_merge(merged, 1 + count);
    views[count + 1] = &generator->seed;
    views[count + 2] = &generator->offset;
    fh_builder builder;
    fh_build(&builder, plan);
    fh_store(&builder, out, fh_apply_to_views(&builder, formula, compute, count, inputs));
    fh_add_with_program(&builder, FH_PRIMITIVE_random, 1, count + 2, views, &generator->extra_offset,
                        offsetof(fh_random_params, program));
}
