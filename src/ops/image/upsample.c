/* Interpolation to another size, and its gradient. */
#include "ops/core/declare.h"
#include "ops/image/taps.h"
#include "plan/primitives/index.h"

/* The value is the number of taps. */
typedef enum interpolation { NEAREST = 1, LINEAR = 2, CUBIC = 4 } interpolation;

typedef struct zoom {
    interpolation kind;
    int spatial;
    bool aligns_corners;
    double scale[FH_MAX_SPATIAL]; /* counts only if it is positive */
} zoom;

/* The distance in the source between two neighbours of the result. */
static double spacing(const zoom *z, int axis, int64_t size, int64_t count)
{
    if (z->aligns_corners)
        return count > 1 ? (double)(size - 1) / (double)(count - 1) : 0;
    if (z->kind == LINEAR && size == count)
        return 1;
    return z->scale[axis] > 0 ? FH_MIN(1 / z->scale[axis], INT32_MAX) : (double)size / (double)count;
}

/* PyTorch finds them in f32, whose rounding decides which is taken. */
static fh_view nearest_positions(fh_plan *plan, double step, int64_t size, int64_t count)
{
    fh_view numbers = fh_progression(1, count, 0, 0, 1),
            positions = fh_plan_temp(plan, ACL_INT64, &numbers.shape);
    fh_view factor = fh_view_real(step), last = fh_view_integer(size - 1);
    fh_builder b;
    fh_build(&b, plan);
    fh_term place = FH_APPLY(&b, mul, ACL_FLOAT, fh_load(&b, &numbers), fh_load(&b, &factor));
    fh_store(&b, &positions, FH_APPLY(&b, minimum, ACL_INT64, place, fh_load(&b, &last)));
    fh_map_program(&b);
    return positions;
}

/* Taps beyond the edge read the edge. */
static fh_taps interpolating_taps(fh_plan *plan, const zoom *z, double step, int64_t size, int64_t count)
{
    fh_view numbers = fh_progression(1, count, 0, 0, 1),
            offsets = fh_progression(z->kind, count, 1 - (int)z->kind / 2, 1, 0);
    fh_taps taps = {fh_plan_temp(plan, ACL_INT64, &offsets.shape),
                    fh_plan_temp(plan, ACL_DOUBLE, &offsets.shape)};
    fh_view factor = fh_view_real(step), shift = fh_view_real(z->aligns_corners ? 0 : 0.5 * step - 0.5);
    fh_view zero = fh_view_real(0), one = fh_view_real(1), last = fh_view_real((double)(size - 1));
    fh_builder b;
    fh_build(&b, plan);
    fh_term low = fh_load(&b, &zero), high = fh_load(&b, &last);
    fh_term place =
        FH_APPLY(&b, fma, ACL_DOUBLE, fh_load(&b, &numbers), fh_load(&b, &factor), fh_load(&b, &shift));
    if (z->kind == LINEAR)
        place = FH_APPLY(&b, clamp, ACL_DOUBLE, place, low, high);
    fh_term tap =
        FH_APPLY(&b, add, ACL_DOUBLE, FH_APPLY(&b, floor, ACL_DOUBLE, place), fh_load(&b, &offsets));
    fh_term distance = FH_APPLY(&b, abs, ACL_DOUBLE, FH_APPLY(&b, sub, ACL_DOUBLE, place, tap));
    fh_store(&b, &taps.positions, FH_APPLY(&b, clamp, ACL_DOUBLE, tap, low, high));
    fh_store(&b, &taps.weights,
             z->kind == LINEAR ? FH_APPLY(&b, sub, ACL_DOUBLE, fh_load(&b, &one), distance)
                               : FH_APPLY(&b, cubic_weight, ACL_DOUBLE, distance));
    fh_map_program(&b);
    return taps;
}

static void list_taps(fh_plan *plan, const zoom *z, const fh_shape *source, const fh_shape *result,
                      fh_taps *taps)
{
    for (int axis = 0; axis < z->spatial; axis++) {
        int64_t size = fh_side(source, z->spatial, axis), count = fh_side(result, z->spatial, axis);
        double step = spacing(z, axis, size, count);
        taps[axis] = z->kind == NEAREST
                         ? (fh_taps){nearest_positions(plan, step, size, count), fh_view_real(1)}
                         : interpolating_taps(plan, z, step, size, count);
    }
}

/* The last dimension goes first, since its elements move one by one and the image usually grows. */
static void take_nearest(fh_plan *plan, const fh_view *out, fh_view image, int spatial, const fh_taps *taps)
{
    for (int axis = spatial - 1; axis >= 0; axis--) {
        fh_shape shape = image.shape;
        shape.dim[2 + axis] = out->shape.dim[2 + axis];
        fh_view next = axis ? fh_plan_temp(plan, out->dtype, &shape) : *out;
        fh_view vector = fh_reshaped(plan, &taps[axis].positions, &(fh_shape){1, {shape.dim[2 + axis]}});
        fh_index_slices(plan, FH_GATHER, &next, &image, 2 + axis, &vector);
        image = next;
    }
}

static aclnnStatus plan_upsample(fh_call *call, const zoom *z, const fh_view *self, fh_ints sides)
{
    fh_shape shape = self->shape;
    fh_taps taps[FH_MAX_SPATIAL];
    fh_view *out;
    FH_TRY(fh_require_image(call, self, z->spatial, false));
    FH_TRY(fh_read_sides(call, sides, z->spatial, 1, &shape));
    FH_TRY(fh_result_like(call, self, &shape, &out));
    if (fh_view_count(out) == 0)
        return ACLNN_SUCCESS;
    list_taps(call->plan, z, &self->shape, &shape, taps);
    if (z->kind == NEAREST)
        take_nearest(call->plan, out, *self, z->spatial, taps);
    else
        fh_resample(call->plan, out, self, z->spatial, taps);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_upsample_backward(fh_call *call, const zoom *z, const fh_view *grad, fh_ints sides,
                                          fh_ints input_size)
{
    fh_view source = {.name = input_size.name}, *out;
    fh_taps taps[FH_MAX_SPATIAL];
    FH_TRY(fh_shape_argument(call, input_size, &source.shape));
    FH_TRY(fh_require_image(call, &source, z->spatial, false));
    fh_shape shape = source.shape;
    FH_TRY(fh_read_sides(call, sides, z->spatial, 1, &shape));
    FH_TRY(fh_require_shape(call, grad, &shape));
    FH_TRY(fh_result_like(call, grad, &source.shape, &out));
    if (fh_view_count(out) == 0)
        return ACLNN_SUCCESS;
    list_taps(call->plan, z, &source.shape, &shape, taps);
    fh_resample_backward(call->plan, out, grad, z->spatial, taps);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
