#include "cpu/walk/slab.h"

#include <string.h>

#include "base/macros.h"
#include "cpu/walk/kernel.h"

void fh_axis_init(fh_axis *axis, const fh_shape *shape, int first, int end, int main)
{
    *axis = (fh_axis){.shape = shape, .first = first, .end = end, .main = first < end ? main : -1};
    axis->size = first < end ? shape->dim[main] : 1;
}

void fh_axis_cut(fh_axis *axis, int64_t extent, int64_t least)
{
    axis->extent = FH_MIN(extent, axis->size);
    axis->least = FH_MIN(least, axis->extent / 2);
    axis->count = axis->pieces = extent >= axis->size ? 1 : FH_CEIL_DIV(axis->size, extent);
    for (int d = axis->first; d < axis->end; d++)
        axis->count *= d == axis->main ? 1 : axis->shape->dim[d];
}

static void locate(const fh_axis *axis, fh_piece *piece)
{
    int64_t number = axis->main < 0 ? 0 : piece->index[axis->main], latest = axis->size - axis->least;
    int64_t end = number + 1 == axis->pieces ? axis->size : FH_MIN((number + 1) * axis->extent, latest);
    piece->start = FH_MIN(number * axis->extent, latest);
    piece->length = end - piece->start;
}

static int64_t steps_in(const fh_axis *axis, int d)
{
    return d == axis->main ? axis->pieces : axis->shape->dim[d];
}

void fh_piece_seek(const fh_axis *axis, fh_piece *piece, int64_t number)
{
    memset(piece->index, 0, sizeof piece->index);
    for (int d = axis->end; number > 0 && d-- > axis->first; number /= steps_in(axis, d))
        piece->index[d] = number % steps_in(axis, d);
    locate(axis, piece);
}

void fh_piece_next(const fh_axis *axis, fh_piece *piece)
{
    for (int d = axis->end; d-- > axis->first && ++piece->index[d] == steps_in(axis, d);)
        piece->index[d] = 0;
    locate(axis, piece);
}

void fh_list_offsets(int64_t *offsets, const fh_shape *shape, const int64_t *strides, int64_t first,
                     int64_t n)
{
    const int last = shape->rank - 1;
    const int64_t size = last < 0 ? 1 : shape->dim[last], step = last < 0 ? 0 : strides[last];
    int64_t index[FH_MAX_RANK], column = first % size, row = 0;
    first /= size;
    for (int d = last - 1; d >= 0; first /= shape->dim[d--]) {
        index[d] = first % shape->dim[d];
        row += index[d] * strides[d];
    }
    for (const int64_t *end = offsets + n; offsets < end; column = 0) {
        const int64_t count = FH_MIN(size - column, end - offsets);
        for (int64_t i = 0, offset = row + column * step; i < count; i++, offset += step)
            offsets[i] = offset;
        offsets += count;
        for (int d = last - 1; d >= 0; d--) {
            row += strides[d];
            if (++index[d] < shape->dim[d])
                break;
            row -= shape->dim[d] * strides[d];
            index[d] = 0;
        }
    }
}

static int size_after(const fh_route *route, aclDataType dtype)
{
    return fh_dtype_size(route->length ? fh_signatures[route->kernel[route->length - 1]].out : dtype);
}

static int size_before(const fh_route *route, aclDataType dtype)
{
    return fh_dtype_size(route->length ? fh_signatures[route->kernel[0]].in[0] : dtype);
}

int fh_route_width(const fh_route *route, aclDataType dtype)
{
    int ends = FH_MAX(size_before(route, dtype), size_after(route, dtype));
    return FH_MAX(ends, fh_dtype_size(dtype));
}

/* Shorter rows are packed together before they are cast. */
enum { SHORTEST_CAST = 32 };

fh_panel fh_slab_load(const fh_slab_place *place, const fh_route *route, bool anywhere, void *buffer,
                      void *spare)
{
    const fh_grid *grid = &place->grid;
    char *start = place->start;
    int size = fh_dtype_size(place->dtype);
    if (anywhere && route->length == 0 && fh_grid_has_dense_rows(grid))
        return (fh_panel){start, grid->rows, grid->columns, grid->pitch * size};

    fh_panel block = {buffer, grid->rows, grid->columns, grid->columns * size_after(route, place->dtype)};
    if (route->length == 0) {
        fh_cpu_moves(size)->gather(buffer, start, grid);
    } else if (fh_grid_is_packed(grid)) {
        fh_cpu_cast(route, grid->rows * grid->columns, buffer, start);
    } else if (fh_grid_has_dense_rows(grid) && grid->columns >= SHORTEST_CAST) {
        for (int64_t r = 0; r < grid->rows; r++)
            fh_cpu_cast(route, grid->columns, block.start + r * block.pitch, start + r * grid->pitch * size);
    } else {
        fh_cpu_moves(size)->gather(spare, start, grid);
        fh_cpu_cast(route, grid->rows * grid->columns, buffer, spare);
    }
    return block;
}

void fh_slab_store(const fh_slab_place *place, const fh_route *route, const void *elements, void *spare)
{
    const fh_grid *grid = &place->grid;
    char *start = place->start;
    int size = fh_dtype_size(place->dtype);
    if (route->length) {
        fh_cpu_cast(route, grid->rows * grid->columns, fh_grid_is_packed(grid) ? start : spare, elements);
        if (fh_grid_is_packed(grid))
            return;
        elements = spare;
    }
    fh_cpu_moves(size)->scatter(start, elements, grid);
}

static bool can_stream(const fh_grid *grid, int size)
{
    return fh_grid_has_dense_rows(grid) &&
           (fh_grid_is_packed(grid) ? grid->rows : 1) * grid->columns * size >= 1024;
}

fh_panel fh_slab_target(const fh_slab_place *place, const fh_route *route, bool stream, void *buffer)
{
    const fh_grid *grid = &place->grid;
    char *start = place->start;
    int size = fh_dtype_size(place->dtype);
    if (route->length == 0 && fh_grid_has_dense_rows(grid) && !(stream && can_stream(grid, size)))
        return (fh_panel){start, grid->rows, grid->columns, grid->pitch * size};
    return (fh_panel){buffer, grid->rows, grid->columns, grid->columns * size_before(route, place->dtype)};
}

void fh_slab_commit(const fh_slab_place *place, const fh_route *route, bool stream, const fh_panel *target,
                    void *spare)
{
    const fh_grid *grid = &place->grid;
    char *start = place->start;
    int size = fh_dtype_size(place->dtype);
    if (target->start == start)
        return;
    if (!stream || !can_stream(grid, size)) {
        fh_slab_store(place, route, target->start, spare);
        return;
    }
    if (route->length)
        fh_cpu_cast(route, grid->rows * grid->columns, spare, target->start);
    const char *elements = route->length ? spare : target->start;
    int64_t rows = fh_grid_is_packed(grid) ? 1 : grid->rows;
    int64_t bytes = (fh_grid_is_packed(grid) ? grid->rows : 1) * grid->columns * size;
    for (int64_t r = 0; r < rows; r++)
        fh_cpu_stream(start + r * grid->pitch * size, elements + r * bytes, bytes);
}

bool fh_should_stream(const fh_view *out, const fh_view *in)
{
    int64_t bytes = fh_view_count(out) * fh_dtype_size(out->dtype);
    return bytes >= 1 << 20 && bytes >= fh_cpu_stream_threshold() &&
           (out->data != in->data || out->offset != in->offset);
}
