#include "cpu/walk/tiling.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum {
    SHORTEST_STRIDED_ROW = 8, /* shorter rows have their offsets listed */
    SHORTEST_KERNEL_ROW = 64, /* shorter rows are packed together before a kernel sees them */
};

static void swap(int64_t *values, int a, int b)
{
    int64_t held = values[a];
    values[a] = values[b];
    values[b] = held;
}

/* If an operand is strided along the columns but denser along another dimension, makes that one the rows. */
static bool arrange_for_transpose(fh_tiling *tiling)
{
    for (int v = 0; v < tiling->operands; v++) {
        const int64_t *stride = tiling->layout[v].stride;
        int densest = 0;
        for (int d = 1; d < tiling->rank; d++)
            if (stride[d] != 0 && llabs(stride[d]) < llabs(stride[densest]))
                densest = d;
        if (densest == 0)
            continue;
        swap(tiling->size, 1, densest);
        for (int w = 0; w < tiling->operands; w++)
            swap(tiling->layout[w].stride, 1, densest);
        return true;
    }
    return false;
}

/* Lists the offsets of a tile that spans the first `inner` dimensions and `rows` of the next. */
static void list_offsets(fh_layout *layout, const int64_t *size, int inner, int64_t rows)
{
    int64_t count = 1;
    layout->listed[0] = 0;
    layout->packed = true;
    layout->by_rows = false;
    for (int d = 0; d <= inner; d++) {
        int64_t repeats = d < inner ? size[d] : rows;
        layout->packed &= repeats == 1 || layout->stride[d] == count;
        for (int64_t i = count; i < count * repeats; i++)
            layout->listed[i] = layout->listed[i - count] + layout->stride[d];
        count *= repeats;
    }
}

static void shape_listed_tiles(fh_tiling *tiling)
{
    int inner = 1;
    int64_t columns = tiling->size[0];
    while (inner + 1 < tiling->rank && columns * tiling->size[inner] <= FH_LISTED_TILE)
        columns *= tiling->size[inner++];
    tiling->columns = columns;
    tiling->rows = FH_MIN(FH_LISTED_TILE / columns, tiling->size[inner]);

    size_t outer = (tiling->rank - inner) * sizeof(int64_t);
    for (int v = 0; v < tiling->operands; v++) {
        fh_layout *layout = &tiling->layout[v];
        list_offsets(layout, tiling->size, inner, tiling->rows);
        memmove(layout->stride + 1, layout->stride + inner, outer);
    }
    memmove(tiling->size + 1, tiling->size + inner, outer);
    tiling->size[0] = columns;
    tiling->rank -= inner - 1;
}

static void shape_strided_tiles(fh_tiling *tiling, int64_t capacity, int64_t run)
{
    const int64_t *size = tiling->size;
    if (tiling->transposed) {
        /* Nearly square, and longer one way if the other is short. */
        int64_t side = (int64_t)1 << (64 - __builtin_clzll(capacity)) / 2;
        /* Rows a large power of two apart share cache sets, so fewer and longer ones are faster. */
        if (tiling->layout[0].stride[1] % 512 == 0)
            side *= 2;
        tiling->columns = FH_MIN(size[0], FH_MAX(side, capacity / size[1]));
    } else {
        tiling->columns = FH_MIN(size[0], run);
    }
    tiling->rows =
        FH_MIN(size[1], FH_MAX(1, (tiling->transposed ? capacity : FH_MIN(capacity, run)) / tiling->columns));
    for (int v = 0; v < tiling->operands; v++) {
        fh_layout *layout = &tiling->layout[v];
        bool dense = layout->stride[0] == 1 || size[0] == 1;
        layout->packed =
            dense && (tiling->rows == 1 || (tiling->columns == size[0] && layout->stride[1] == size[0]));
        layout->by_rows = dense && tiling->columns >= (tiling->transposed ? 16 : SHORTEST_KERNEL_ROW);
    }
}

void fh_tiling_init(fh_tiling *tiling, const fh_view *views, int operands, int64_t capacity, int64_t run)
{
    int rank = views->shape.rank;
    tiling->rank = FH_MAX(rank, 2);
    tiling->operands = operands;
    tiling->line = 0;
    for (int d = 0; d < tiling->rank; d++) {
        tiling->size[d] = d < rank ? views->shape.dim[rank - 1 - d] : 1;
        for (int v = 0; v < operands; v++)
            tiling->layout[v].stride[d] = d < rank ? views[v].stride[rank - 1 - d] : 0;
    }
    for (int v = 0; v < operands; v++)
        tiling->layout[v].offset = views[v].offset;

    tiling->listed = rank > 1 && (tiling->size[0] < SHORTEST_STRIDED_ROW ||
                                  (rank > 2 && tiling->size[0] * tiling->size[1] < SHORTEST_KERNEL_ROW));
    tiling->transposed = !tiling->listed && arrange_for_transpose(tiling);
    if (tiling->listed)
        shape_listed_tiles(tiling);
    else
        shape_strided_tiles(tiling, capacity, run);

    tiling->count = 1;
    for (int d = 0; d < tiling->rank; d++) {
        int64_t extent = d == 0 ? tiling->columns : d == 1 ? tiling->rows : 1;
        tiling->tiles[d] = FH_CEIL_DIV(tiling->size[d], extent);
        tiling->count *= tiling->tiles[d];
    }
}

void fh_tiling_align(fh_tiling *tiling, const fh_view *first)
{
    if (tiling->rows > 1 || tiling->tiles[0] == 1)
        return;
    int size = fh_dtype_size(first->dtype);
    tiling->line = 64 / size;
    tiling->phase = (int64_t)((uintptr_t)first->data % 64 / size);
    tiling->count /= tiling->tiles[0];
    tiling->tiles[0] = FH_CEIL_DIV(tiling->size[0] + tiling->line - 1, tiling->columns);
    tiling->count *= tiling->tiles[0];
}

static void locate(const fh_tiling *tiling, fh_tile *tile)
{
    int64_t column = tile->index[0] * tiling->columns, row = tile->index[1] * tiling->rows;
    tile->columns = FH_MIN(tiling->columns, tiling->size[0] - column);
    tile->rows = FH_MIN(tiling->rows, tiling->size[1] - row);
    for (int v = 0; v < tiling->operands; v++) {
        const fh_layout *layout = &tiling->layout[v];
        int64_t offset = layout->offset + column * layout->stride[0] + row * layout->stride[1];
        for (int d = 2; d < tiling->rank; d++)
            offset += tile->index[d] * layout->stride[d];
        tile->offset[v] = offset;
    }
    if (!tiling->line)
        return;
    int64_t past_line = (tiling->phase + tile->offset[0]) & (tiling->line - 1), back = column ? past_line : 0;
    tile->columns = FH_MIN(tiling->columns - past_line, tiling->size[0] - column) + back;
    for (int v = 0; v < tiling->operands; v++)
        tile->offset[v] -= back * tiling->layout[v].stride[0];
}

void fh_tile_seek(const fh_tiling *tiling, fh_tile *tile, int64_t number)
{
    memset(tile->index, 0, sizeof tile->index);
    for (int d = 0; number > 0 && d < tiling->rank; number /= tiling->tiles[d++])
        tile->index[d] = number % tiling->tiles[d];
    locate(tiling, tile);
}

void fh_tile_next(const fh_tiling *tiling, fh_tile *tile)
{
    for (int d = 0; d < tiling->rank && ++tile->index[d] == tiling->tiles[d]; d++)
        tile->index[d] = 0;
    locate(tiling, tile);
}
