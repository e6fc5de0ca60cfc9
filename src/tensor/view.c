#include "tensor/view.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/macros.h"

bool fh_shape_valid(const fh_shape *shape)
{
    int64_t count = 1;
    for (int d = 0; d < shape->rank; d++)
        if (shape->dim[d] < 0 || __builtin_mul_overflow(count, FH_MAX(shape->dim[d], 1), &count))
            return false;
    return count <= FH_MAX_ELEMENTS;
}

/* The size of the `back`th dimension from the end; missing ones count as 1. */
static int64_t size_from_end(const fh_shape *shape, int back)
{
    return back <= shape->rank ? shape->dim[shape->rank - back] : 1;
}

bool fh_shape_broadcast(fh_shape *shape, const fh_shape *other)
{
    fh_shape both = {.rank = FH_MAX(shape->rank, other->rank)};
    for (int back = 1; back <= both.rank; back++) {
        int64_t a = size_from_end(shape, back), b = size_from_end(other, back);
        if (a != b && a != 1 && b != 1)
            return false;
        both.dim[both.rank - back] = a == 1 ? b : a;
    }
    *shape = both;
    return true;
}

fh_text fh_shape_text(const fh_shape *shape)
{
    fh_text list = {"["};
    size_t length = 1;
    for (int d = 0; d < shape->rank; d++)
        length += snprintf(list.text + length, sizeof list.text - length, "%s%" PRId64, d ? ", " : "",
                           shape->dim[d]);
    list.text[length] = ']';
    return list;
}

fh_span fh_view_span(const fh_view *view)
{
    int64_t first = view->offset, last = view->offset;
    if (fh_view_count(view) == 0)
        return (fh_span){0, 0};
    for (int d = 0; d < view->shape.rank; d++) {
        int64_t reach = (view->shape.dim[d] - 1) * view->stride[d];
        first += FH_MIN(reach, 0);
        last += FH_MAX(reach, 0);
    }
    return fh_span_between(first, last, view->dtype);
}

bool fh_view_contiguous(const fh_view *view)
{
    int64_t expected = 1;
    for (int d = view->shape.rank; d-- > 0; expected *= view->shape.dim[d])
        if (view->shape.dim[d] != 1 && view->stride[d] != expected)
            return fh_view_count(view) == 0;
    return true;
}

fh_view fh_view_scalar(aclDataType dtype, fh_value value)
{
    return (fh_view){.name = "constant", .slot = FH_SLOT_SCALAR, .dtype = dtype, .value = value};
}

fh_view fh_view_integer(int64_t value)
{
    return fh_view_scalar(ACL_INT64, (fh_value){.i64 = value});
}

fh_view fh_view_real(double value)
{
    return fh_view_scalar(ACL_DOUBLE, (fh_value){.f64 = value});
}

fh_view fh_view_dense(int slot, aclDataType dtype, const fh_shape *shape)
{
    fh_view view = {.name = "workspace", .slot = slot, .dtype = dtype, .shape = *shape};
    uint64_t stride = 1;
    for (int d = shape->rank; d-- > 0; stride *= (uint64_t)shape->dim[d])
        view.stride[d] = (int64_t)stride;
    return view;
}

fh_view fh_view_index(const fh_shape *shape)
{
    return fh_view_dense(FH_SLOT_INDEX, ACL_INT64, shape);
}

fh_view fh_view_expand(const fh_view *view, const fh_shape *shape)
{
    fh_view result = *view;
    result.shape = *shape;
    for (int d = 0, old = view->shape.rank - shape->rank; d < shape->rank; d++, old++)
        result.stride[d] = old >= 0 && view->shape.dim[old] != 1 ? view->stride[old] : 0;
    return result;
}

fh_view fh_view_slice(const fh_view *view, int dim, int64_t start, int64_t count, int64_t step)
{
    fh_view result = *view;
    result.shape.dim[dim] = count;
    if (count > 0)
        result.offset += start * view->stride[dim];
    if (count > 1)
        result.stride[dim] *= step;
    return result;
}

fh_view fh_view_select(const fh_view *view, int dim, int64_t index)
{
    fh_view result = fh_view_slice(view, dim, index, 1, 1);
    result.shape.rank--;
    for (int d = dim; d < result.shape.rank; d++) {
        result.shape.dim[d] = view->shape.dim[d + 1];
        result.stride[d] = view->stride[d + 1];
    }
    return result;
}

fh_view fh_view_unsqueeze(const fh_view *view, int dim)
{
    fh_view result = *view;
    for (int d = dim; d < view->shape.rank; d++) {
        result.shape.dim[d + 1] = view->shape.dim[d];
        result.stride[d + 1] = view->stride[d];
    }
    result.shape.rank++;
    result.shape.dim[dim] = 1;
    result.stride[dim] = 0;
    return result;
}

fh_view fh_view_permute(const fh_view *view, const int *order)
{
    fh_view result = *view;
    for (int d = 0; d < view->shape.rank; d++) {
        result.shape.dim[d] = view->shape.dim[order[d]];
        result.stride[d] = view->stride[order[d]];
    }
    return result;
}

fh_view fh_view_transpose(const fh_view *view, int a, int b)
{
    int order[FH_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    order[a] = b;
    order[b] = a;
    return fh_view_permute(view, order);
}

fh_view fh_view_diagonal(const fh_view *view, int64_t diagonal)
{
    int row = view->shape.rank - 2, column = row + 1;
    int64_t rows = view->shape.dim[row], columns = view->shape.dim[column];
    diagonal = FH_MAX(-rows, FH_MIN(diagonal, columns));
    int64_t count = FH_MIN(rows + FH_MIN(diagonal, 0), columns - FH_MAX(diagonal, 0));
    fh_view result = fh_view_slice(view, row, FH_MAX(-diagonal, 0), count, 1);
    result = fh_view_select(&result, column, count ? FH_MAX(diagonal, 0) : 0);
    result.stride[row] += view->stride[column];
    return result;
}

fh_view fh_view_part(const fh_view *view, int part)
{
    fh_view result = *view;
    result.dtype = fh_real_of(view->dtype);
    result.offset = 2 * view->offset + part;
    for (int d = 0; d < view->shape.rank; d++)
        result.stride[d] *= 2;
    return result;
}

bool fh_view_reshape(const fh_view *view, const fh_shape *shape, fh_view *result)
{
    fh_view runs = *view, reshaped = *view;
    fh_views_merge(&runs, 1);
    reshaped.shape = *shape;

    /* Each evenly strided run must be cut into whole new dimensions, from the inside out. */
    bool empty = fh_view_count(view) == 0;
    int run = runs.shape.rank;
    int64_t left = 1, stride = 0;
    for (int d = shape->rank; d-- > 0;) {
        reshaped.stride[d] = 0;
        if (empty || shape->dim[d] == 1)
            continue;
        if (left == 1) {
            run--;
            left = runs.shape.dim[run];
            stride = runs.stride[run];
        }
        if (left % shape->dim[d] != 0)
            return false;
        reshaped.stride[d] = stride;
        left /= shape->dim[d];
        stride *= shape->dim[d];
    }
    *result = reshaped;
    return true;
}

void fh_views_merge(fh_view *views, int count)
{
    const fh_shape old = views[0].shape;
    int rank = 0;
    for (int d = 0; d < old.rank; d++) {
        if (old.dim[d] == 1)
            continue;
        bool joins = rank > 0;
        for (int v = 0; joins && v < count; v++)
            joins = views[v].stride[rank - 1] == views[v].stride[d] * old.dim[d];
        int64_t size = joins ? views[0].shape.dim[--rank] * old.dim[d] : old.dim[d];
        for (int v = 0; v < count; v++) {
            views[v].shape.dim[rank] = size;
            views[v].stride[rank] = views[v].stride[d];
        }
        rank++;
    }
    for (int v = 0; v < count; v++)
        views[v].shape.rank = rank;
}

void fh_views_sort(fh_view *views, int count)
{
    const fh_view *leader = views;
    for (int d = 0; d < leader->shape.rank; d++) {
        if (leader->stride[d] < 0)
            for (int v = 0; v < count; v++)
                views[v] = fh_view_slice(&views[v], d, views[v].shape.dim[d] - 1, views[v].shape.dim[d], -1);
        for (int e = d; e > 0 && leader->stride[e - 1] < leader->stride[e]; e--)
            for (int v = 0; v < count; v++)
                views[v] = fh_view_transpose(&views[v], e - 1, e);
    }
}

void fh_views_as_rows(fh_view *views, int count, int dim)
{
    int64_t length[count], stride[count];
    for (int v = 0; v < count; v++) {
        length[v] = views[v].shape.dim[dim];
        stride[v] = views[v].stride[dim];
        views[v].shape.dim[dim] = 1;
    }
    fh_views_merge(views, count);
    for (int v = 0; v < count; v++) {
        int last = views[v].shape.rank++;
        views[v].shape.dim[last] = length[v];
        views[v].stride[last] = stride[v];
    }
}

fh_view fh_view_raw(const fh_view *view)
{
    static const aclDataType by_size[] = {
        [1] = ACL_INT8, [2] = ACL_INT16, [4] = ACL_INT32, [8] = ACL_INT64, [16] = ACL_COMPLEX128};
    fh_view raw = *view;
    raw.dtype = by_size[fh_dtype_size(view->dtype)];
    return raw;
}

fh_view fh_view_split(const fh_view *view, int dim, int64_t parts)
{
    fh_view result = fh_view_unsqueeze(view, dim);
    result.shape.dim[dim] = parts;
    result.shape.dim[dim + 1] /= parts;
    result.stride[dim] = result.shape.dim[dim + 1] * view->stride[dim];
    return result;
}

fh_view fh_view_windows(const fh_view *view, int dim, int64_t count, int64_t step, int64_t size,
                        int64_t dilation)
{
    fh_view windows = fh_view_slice(view, dim, 0, count, step);
    windows.shape.dim[windows.shape.rank] = size;
    windows.stride[windows.shape.rank++] = size > 1 ? view->stride[dim] * dilation : 0;
    return windows;
}
