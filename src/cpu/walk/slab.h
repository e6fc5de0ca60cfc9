/* Cuts views whose dimensions fall into two groups, the kept ones and the folded ones, into slabs. A slab
   spans a part of one dimension from each group, and reaches a kernel as a block of dense rows. */
#pragma once

#include "cpu/walk/move.h"
#include "plan/kernel.h"
#include "plan/plan.h"

/* A block of elements whose rows are dense, as kernels take them. */
typedef struct fh_panel {
    char *start;
    int64_t rows, columns;
    int64_t pitch; /* in bytes */
} fh_panel;

static inline bool fh_grid_has_dense_rows(const fh_grid *grid)
{
    return grid->stride == 1 || grid->columns == 1;
}

static inline bool fh_grid_is_packed(const fh_grid *grid)
{
    return fh_grid_has_dense_rows(grid) && (grid->rows == 1 || grid->pitch == grid->columns);
}

/* One group of dimensions, [first, end), walked in order. Slabs take `extent` steps of `main` at a time; the
   last piece is made at least `least` long at the expense of the one before. */
typedef struct fh_axis {
    const fh_shape *shape;
    int first, end, main; /* `main` is -1 if the group is empty */
    int64_t size, extent, least;
    int64_t pieces; /* of the main dimension */
    int64_t count;  /* of pieces in the whole group */
} fh_axis;

/* One piece of a group. */
typedef struct fh_piece {
    int64_t index[FH_MAX_RANK]; /* in the main dimension, the number of the piece */
    int64_t start, length;      /* in the main dimension */
} fh_piece;

void fh_axis_init(fh_axis *axis, const fh_shape *shape, int first, int end, int main);
void fh_axis_cut(fh_axis *axis, int64_t extent, int64_t least);
void fh_piece_seek(const fh_axis *axis, fh_piece *piece, int64_t number);
void fh_piece_next(const fh_axis *axis, fh_piece *piece);

static inline int64_t fh_axis_stride(const fh_axis *axis, const fh_view *view)
{
    return axis->main < 0 ? 0 : view->stride[axis->main];
}

/* What a piece adds to the offset of a view's elements. */
static inline int64_t fh_piece_offset(const fh_axis *axis, const fh_piece *piece, const fh_view *view)
{
    int64_t offset = 0;
    for (int d = axis->first; d < axis->end; d++)
        offset += (d == axis->main ? piece->start : piece->index[d]) * view->stride[d];
    return offset;
}

/* Some elements of a view, which is a scalar or has whole bytes in memory. */
typedef struct fh_slab_place {
    char *start;
    aclDataType dtype;
    fh_grid grid;
} fh_slab_place;

/* One row: the elements at a piece of the kept dimensions, and at the start of the others. */
static inline fh_slab_place fh_strip_locate(const fh_view *view, const fh_axis *across, const fh_piece *strip)
{
    fh_slab_place place = {
        (char *)&view->value, view->dtype, {1, strip->length, 0, fh_axis_stride(across, view)}};
    if (fh_view_in_memory(view))
        place.start = fh_view_start(view) + fh_piece_offset(across, strip, view) * fh_dtype_size(view->dtype);
    return place;
}

/* A slab, whose rows run along the folded dimension if `by_rows`, and otherwise across it. */
static inline fh_slab_place fh_slab_locate(const fh_view *view, const fh_axis *across, const fh_piece *strip,
                                           const fh_axis *along, const fh_piece *piece, bool by_rows)
{
    fh_slab_place place = fh_strip_locate(view, across, strip);
    int64_t apart = place.grid.stride, step = fh_axis_stride(along, view);
    place.start += fh_piece_offset(along, piece, view) * fh_dtype_size(view->dtype);
    place.grid = by_rows ? (fh_grid){strip->length, piece->length, apart, step}
                         : (fh_grid){piece->length, strip->length, step, apart};
    return place;
}

/* The elements, cast along the route. They are used where they lie if they can be and `anywhere` allows it;
   otherwise they are packed into `buffer`, by way of `spare`. */
fh_panel fh_slab_load(const fh_slab_place *place, const fh_route *route, bool anywhere, void *buffer,
                      void *spare);

/* The reverse, from packed elements. */
void fh_slab_store(const fh_slab_place *place, const fh_route *route, const void *elements, void *spare);

/* Where a kernel may write elements that fh_slab_commit then stores: in their place if they can be, or else
   packed into `buffer`. With `stream` they bypass the cache; see fh_cpu_stream. */
fh_panel fh_slab_target(const fh_slab_place *place, const fh_route *route, bool stream, void *buffer);
void fh_slab_commit(const fh_slab_place *place, const fh_route *route, bool stream, const fh_panel *target,
                    void *spare);

/* The offsets of n elements of a shape with those strides, from number `first` on in row-major order. */
void fh_list_offsets(int64_t *offsets, const fh_shape *shape, const int64_t *strides, int64_t first,
                     int64_t n);

/* Whether streaming pays for an output: it is large, and not read in any case. */
bool fh_should_stream(const fh_view *out, const fh_view *in);

/* The largest size of an element on its way along a route. */
int fh_route_width(const fh_route *route, aclDataType dtype);
