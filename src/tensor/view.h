/* Strided views: the operands of a plan's steps, and the algebra that derives one from another. */
#pragma once

#include "tensor/dtype.h"

enum { FH_MAX_RANK = 8 };

/* No tensor has more elements, or reaches further from its base, so products with element sizes fit. */
#define FH_MAX_ELEMENTS ((int64_t)1 << 48)

/* Where a view's elements live. Slots from 0 up are the caller's tensors. */
enum {
    FH_SLOT_WORKSPACE = -1, /* the caller's workspace */
    FH_SLOT_STAGING = -2,   /* memory that the runtime lends for one run */
    FH_SLOT_SCALAR = -3,    /* no memory: every element is `value` */
    FH_SLOT_INDEX = -4, /* no memory: every element is its own position, offset + sum(i * stride), as i64 */
};

typedef struct fh_shape {
    int rank;
    int64_t dim[FH_MAX_RANK];
} fh_shape;

/* Element i is at data + (offset + sum(i[d] * stride[d])) elements. `data` is bound at the launch. */
typedef struct fh_view {
    char *data;
    const char *name; /* the parameter that it came from, for messages */
    int slot;
    aclDataType dtype;
    aclFormat format; /* of the caller's tensor; a derived view only inherits the label */
    int64_t offset;
    fh_shape shape;
    int64_t stride[FH_MAX_RANK];
    fh_value value;
} fh_view;

/* Bytes [low, high) relative to a view's `data`. */
typedef struct fh_span {
    int64_t low, high;
} fh_span;

static inline int64_t fh_shape_count(const fh_shape *shape)
{
    uint64_t count = 1;
    for (int d = 0; d < shape->rank; d++)
        count *= (uint64_t)shape->dim[d];
    return (int64_t)count;
}

static inline bool fh_shape_equal(const fh_shape *a, const fh_shape *b)
{
    bool equal = a->rank == b->rank;
    for (int d = 0; equal && d < a->rank; d++)
        equal = a->dim[d] == b->dim[d];
    return equal;
}

/* No negative size, and at most FH_MAX_ELEMENTS even with the zero sizes left out. */
bool fh_shape_valid(const fh_shape *shape);

/* Widens `shape` to its broadcast with `other`. False, leaving it unchanged, if they do not match. */
bool fh_shape_broadcast(fh_shape *shape, const fh_shape *other);

fh_text fh_shape_text(const fh_shape *shape);

static inline int64_t fh_view_count(const fh_view *view)
{
    return fh_shape_count(&view->shape);
}

static inline bool fh_view_in_memory(const fh_view *view)
{
    return view->slot >= FH_SLOT_STAGING;
}

/* The address of the first element of a bound view, whose elements are whole bytes. */
static inline char *fh_view_start(const fh_view *view)
{
    return view->data + view->offset * fh_dtype_size(view->dtype);
}

/* The bytes from element `first` to element `last`. */
static inline fh_span fh_span_between(int64_t first, int64_t last, aclDataType dtype)
{
    int64_t bits = fh_dtype_bits(dtype);
    return (fh_span){first * bits >> 3, ((last + 1) * bits + 7) >> 3};
}

/* Empty for an empty view. */
fh_span fh_view_span(const fh_view *view);

/* Row-major without gaps; the strides of size-1 dimensions do not matter. */
bool fh_view_contiguous(const fh_view *view);

/* Views without memory. */
fh_view fh_view_scalar(aclDataType dtype, fh_value value);
fh_view fh_view_integer(int64_t value);
fh_view fh_view_real(double value);
fh_view fh_view_index(const fh_shape *shape); /* counts in row-major order until its strides are changed */

/* Derived views. The caller has checked the arguments; dimensions are not negative. */
fh_view fh_view_dense(int slot, aclDataType dtype, const fh_shape *shape);
fh_view fh_view_expand(const fh_view *view, const fh_shape *shape);
fh_view fh_view_slice(const fh_view *view, int dim, int64_t start, int64_t count, int64_t step);
fh_view fh_view_select(const fh_view *view, int dim, int64_t index); /* drops the dimension */
fh_view fh_view_unsqueeze(const fh_view *view, int dim);
fh_view fh_view_transpose(const fh_view *view, int a, int b);
fh_view fh_view_permute(const fh_view *view, const int *order);  /* dimension d is the old order[d] */
fh_view fh_view_diagonal(const fh_view *view, int64_t diagonal); /* of the last two dimensions */
fh_view fh_view_part(const fh_view *view, int part);             /* 0: real, 1: imaginary */

/* Dimension `dim` as two, the first of which has size `parts`. That must divide it. */
fh_view fh_view_split(const fh_view *view, int dim, int64_t parts);

/* Dimension `dim` as `count` windows, `step` apart, whose `size` elements are a new last dimension. */
fh_view fh_view_windows(const fh_view *view, int dim, int64_t count, int64_t step, int64_t size,
                        int64_t dilation);

/* The same bits as one dtype for each size of element, so that moving or selecting them casts nothing. */
fh_view fh_view_raw(const fh_view *view);

/* Rank 0 as shape [1]; any other view as it is. */
static inline fh_view fh_view_at_least_1d(const fh_view *view)
{
    return view->shape.rank ? *view : fh_view_unsqueeze(view, 0);
}

/* The same elements in row-major order under another shape. False if that takes a copy. */
bool fh_view_reshape(const fh_view *view, const fh_shape *shape, fh_view *result);

/* For views of one shape that are walked together. Sorting turns and orders the dimensions so that the first
   view's strides are not negative and fall from first to last. Merging keeps the order of the elements: it
   drops dimensions of size 1 and joins neighbours that are evenly strided in every view. */
void fh_views_sort(fh_view *views, int count);
void fh_views_merge(fh_view *views, int count);

/* For views that differ in shape only along `dim`: merges the other dimensions, and puts that one last. */
void fh_views_as_rows(fh_view *views, int count, int dim);

/* The address of a row of a bound view. Rows are the last dimension, numbered in row-major order. */
static inline char *fh_view_row(const fh_view *view, int64_t number)
{
    int64_t offset = view->offset;
    for (int d = view->shape.rank - 2; d > 0; number /= view->shape.dim[d--])
        offset += number % view->shape.dim[d] * view->stride[d];
    if (view->shape.rank > 1)
        offset += number * view->stride[0];
    return view->data + offset * fh_dtype_size(view->dtype);
}
