#include "plan/compose/copy.h"

void fh_fill_zero(fh_plan *plan, const fh_view *out)
{
    fh_view zero = fh_view_scalar(out->dtype, (fh_value){0});
    fh_copy(plan, out, &zero);
}

fh_view fh_dense_output(fh_plan *plan, const fh_view *out, aclDataType dtype)
{
    return out->dtype == dtype && fh_view_contiguous(out) ? *out : fh_plan_temp(plan, dtype, &out->shape);
}

void fh_store_dense_output(fh_plan *plan, const fh_view *out, const fh_view *written)
{
    if (written->slot != out->slot)
        fh_copy(plan, out, written);
}

fh_view fh_reshaped(fh_plan *plan, const fh_view *view, const fh_shape *shape)
{
    fh_view result;
    if (fh_view_reshape(view, shape, &result))
        return result;
    result = fh_dense(plan, view, view->dtype);
    fh_view_reshape(&result, shape, &result);
    return result;
}

void fh_copy_reshaped(fh_plan *plan, const fh_view *out, const fh_view *in)
{
    fh_view view;
    if (fh_view_reshape(out, &in->shape, &view)) {
        fh_copy(plan, &view, in);
    } else {
        view = fh_reshaped(plan, in, &out->shape);
        fh_copy(plan, out, &view);
    }
}

typedef struct axis {
    int64_t size, out_stride, in_stride;
} axis;

/* Copies over axes sorted from the shortest up. If a view has no room for the first, it becomes steps: at
   most 40, which is the ninth root of the most elements. */
static void copy_axes(fh_plan *plan, fh_view out, fh_view in, const axis *axes, int count)
{
    if (count > FH_MAX_RANK) {
        for (int64_t i = 0; i < axes->size; i++) {
            copy_axes(plan, out, in, axes + 1, count - 1);
            out.offset += axes->out_stride;
            in.offset += axes->in_stride;
        }
        return;
    }
    out.shape.rank = in.shape.rank = count;
    for (int d = 0; d < count; d++) {
        out.shape.dim[d] = in.shape.dim[d] = axes[d].size;
        out.stride[d] = axes[d].out_stride;
        in.stride[d] = axes[d].in_stride;
    }
    fh_copy(plan, &out, &in);
}

static int insert_axis(axis *axes, int count, axis added)
{
    int at = count;
    for (; at > 0 && axes[at - 1].size > added.size; at--)
        axes[at] = axes[at - 1];
    axes[at] = added;
    return count + 1;
}

/* One dimension of the output: its input's elements, and their repeats. */
typedef struct repeated {
    axis elements, repeats;
} repeated;

/* Copies from the first repeat of dimension d, in the output, to its others. The dimensions before it are
   complete. */
static void spread(fh_plan *plan, const fh_view *out, const repeated *dims, int d)
{
    axis axes[FH_MAX_RANK + 1], others = dims[d].repeats;
    others.size--;
    int count = insert_axis(axes, 0, others);
    for (int e = 0; e < out->shape.rank; e++) {
        int64_t stride = e < d ? out->stride[e] : dims[e].elements.out_stride;
        count = insert_axis(axes, count,
                            (axis){e < d ? out->shape.dim[e] : dims[e].elements.size, stride, stride});
    }
    fh_view second = *out;
    second.offset += others.out_stride;
    copy_axes(plan, second, *out, axes, count);
}

void fh_copy_repeated(fh_plan *plan, const fh_view *out, const fh_view *in, fh_repetition repetition)
{
    if (fh_view_count(out) == 0)
        return;
    repeated dims[FH_MAX_RANK];
    int rank = out->shape.rank, needed = 0;
    for (int d = 0; d < rank; d++) {
        int64_t size = in->shape.dim[d], repeats = out->shape.dim[d] / size, stride = out->stride[d];
        bool tile = repetition == FH_TILE;
        dims[d] = (repeated){{size, tile ? stride : stride * repeats, in->stride[d]},
                             {repeats, tile ? stride * size : stride, 0}};
        needed += (size > 1) + (repeats > 1);
    }
    bool at_once = needed <= FH_MAX_RANK + 1;
    axis axes[2 * FH_MAX_RANK] = {0};
    int count = 0;
    for (int d = 0; d < rank; d++) {
        count = insert_axis(axes, count, dims[d].elements);
        if (at_once)
            count = insert_axis(axes, count, dims[d].repeats);
    }
    copy_axes(plan, *out, *in, axes, count);
    for (int d = 0; d < rank && !at_once; d++)
        if (dims[d].repeats.size > 1)
            spread(plan, out, dims, d);
}

fh_view fh_octets_as_bools(const fh_view *octets, const fh_shape *shape)
{
    fh_view bools = fh_view_dense(FH_SLOT_WORKSPACE, ACL_BOOL, shape);
    bools.offset = octets->offset * 8;
    return bools;
}
