#include "ops/image/taps.h"

#include <inttypes.h>

#include "ops/core/checks.h"
#include "plan/compose/copy.h"
#include "plan/formula.h"
#include "plan/primitives/index.h"
#include "plan/primitives/reduce.h"

aclnnStatus fh_require_image(const fh_call *call, const fh_view *image, int spatial, bool unbatched)
{
    FH_TRY(fh_require_rank(call, image, spatial + 2 - unbatched, spatial + 2));
    for (int axis = 0; axis < spatial; axis++) {
        int64_t side = fh_side(&image->shape, spatial, axis);
        FH_REQUIRE(call, side > 0 && side <= INT32_MAX,
                   "%s has shape %s; each side must be from 1 to 2^31 - 1", image->name,
                   fh_shape_text(&image->shape).text);
    }
    return ACLNN_SUCCESS;
}

aclnnStatus fh_read_sides(const fh_call *call, fh_ints sides, int spatial, int64_t least, fh_shape *shape)
{
    FH_TRY(fh_require_length(call, sides, spatial));
    for (int axis = 0; axis < spatial; axis++) {
        int64_t side = sides.values[axis];
        FH_REQUIRE(call, side >= least && side <= INT32_MAX,
                   "%s holds %" PRId64 "; it must be from %" PRId64 " to 2^31 - 1", sides.name, side, least);
        shape->dim[shape->rank - spatial + axis] = side;
    }
    return ACLNN_SUCCESS;
}

fh_view fh_progression(int64_t taps, int64_t count, int64_t first, int64_t per_tap, int64_t step)
{
    fh_view numbers = fh_view_index(&(fh_shape){3, {taps, count, 1}});
    numbers.offset = first;
    numbers.stride[0] = per_tap;
    numbers.stride[1] = step;
    return numbers;
}

fh_view fh_planes_last(const fh_view *image, int spatial)
{
    int rank = image->shape.rank, order[FH_MAX_RANK];
    for (int d = 0; d < rank; d++)
        order[d] = (d + rank - spatial) % rank;
    return fh_view_permute(image, order);
}

fh_view fh_around_axis(const fh_view *dense, int axis)
{
    fh_shape shape = {4, {1, 1, 1, 1}};
    for (int d = 0; d < dense->shape.rank; d++)
        shape.dim[d < axis ? 0 : d == axis ? 2 : 3] *= dense->shape.dim[d];
    fh_view view = *dense;
    fh_view_reshape(dense, &shape, &view);
    return view;
}

/* Room for all the taps of `around`, a result of fh_around_axis. */
static fh_view room_for_taps(fh_plan *plan, const fh_view *around, const fh_view *positions)
{
    const int64_t *outer = around->shape.dim, *table = positions->shape.dim;
    return fh_plan_temp(plan, around->dtype, &(fh_shape){4, {outer[0], table[0], table[1], outer[3]}});
}

/* One index step for all the taps, which become one dimension. */
static void move_taps(fh_plan *plan, fh_index_mode mode, const fh_view *room, const fh_view *around,
                      const fh_view *positions)
{
    if (plan->failed)
        return;
    int64_t count = fh_view_count(positions);
    fh_view rows =
        fh_reshaped(plan, room, &(fh_shape){4, {room->shape.dim[0], 1, count, room->shape.dim[3]}});
    fh_view vector = fh_reshaped(plan, positions, &(fh_shape){1, {count}});
    fh_index_slices(plan, mode, &rows, around, 2, &vector);
}

fh_view fh_gather_taps(fh_plan *plan, const fh_view *dense, int axis, const fh_view *positions)
{
    fh_view around = fh_around_axis(dense, axis), gathered = room_for_taps(plan, &around, positions);
    move_taps(plan, FH_GATHER, &gathered, &around, positions);
    return gathered;
}

/* The result of a pass over `source`, which gives `axis` the side that it has in `last`. */
static fh_view next_image(fh_plan *plan, const fh_view *source, int axis, const fh_view *last)
{
    fh_shape shape = source->shape;
    shape.dim[axis] = last->shape.dim[axis];
    return fh_plan_temp(plan, source->dtype, &shape);
}

void fh_resample(fh_plan *plan, const fh_view *out, const fh_view *in, int spatial, const fh_taps *taps)
{
    fh_view image = fh_planes_last(in, spatial), result = fh_planes_last(out, spatial);
    image = fh_dense(plan, &image, fh_widened(in->dtype));
    for (int axis = spatial - 1; axis >= 0 && !plan->failed; axis--) {
        fh_view gathered = fh_gather_taps(plan, &image, axis, &taps[axis].positions);
        image = next_image(plan, &image, axis, &result);
        fh_view sums = fh_around_axis(&image, axis);
        fh_reduce_as(
            plan,
            &(fh_reduction){
                FH_SUM, ACL_DOUBLE, 2, &sums, {&gathered, &taps[axis].weights}, .formula = FH_FORMULA_weigh});
    }
    if (!plan->failed)
        fh_copy(plan, &result, &image);
}

void fh_resample_backward(fh_plan *plan, const fh_view *out, const fh_view *in, int spatial,
                          const fh_taps *taps)
{
    fh_view image = fh_planes_last(in, spatial), result = fh_planes_last(out, spatial);
    image = fh_dense(plan, &image, fh_widened(in->dtype));
    for (int axis = 0; axis < spatial && !plan->failed; axis++) {
        fh_view around = fh_around_axis(&image, axis),
                terms = room_for_taps(plan, &around, &taps[axis].positions);
        FH_MAP(plan, weigh, ACL_DOUBLE, &terms, &around, &taps[axis].weights);
        image = next_image(plan, &image, axis, &result);
        fh_view sums = fh_around_axis(&image, axis);
        fh_fill_zero(plan, &sums);
        move_taps(plan, FH_SCATTER_ADD, &terms, &sums, &taps[axis].positions);
    }
    if (!plan->failed)
        fh_copy(plan, &result, &image);
}
