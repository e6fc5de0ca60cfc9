#include "cpu/walk/transfer.h"

/* Runs `statement` for each element of the tile, with its number in `i` and its offset in the operand in
   `at`. */
#define FOR_ELEMENTS(statement)                                                                    \
    for (int64_t r = 0, i = 0; r < tile->rows; r++)                                                \
        for (int64_t c = 0; c < tile->columns; c++, i++) {                                         \
            int64_t at = first + (tiling->listed ? layout->listed[i]                               \
                                                 : r * layout->stride[1] + c * layout->stride[0]); \
            statement;                                                                             \
        }

static void unpack_nibbles(uint8_t *restrict to, const uint8_t *restrict from, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++) {
        to[2 * i] = from[i] & 15;
        to[2 * i + 1] = from[i] >> 4;
    }
}

static void pack_nibbles(uint8_t *restrict to, const uint8_t *restrict from, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++)
        to[i] = (from[2 * i] & 15) | from[2 * i + 1] << 4;
}

/* The other half of the byte may be another thread's. */
static void store_nibble(uint8_t *bytes, int64_t at, uint8_t value) // NOLINT(readability-non-const-parameter)
{
    int shift = (int)(at & 1) * 4;
    __atomic_fetch_and(&bytes[at >> 1], 0xf0 >> shift, __ATOMIC_RELAXED);
    __atomic_fetch_or(&bytes[at >> 1], (value & 15) << shift, __ATOMIC_RELAXED);
}

static void list_positions(int64_t *to, const fh_tiling *tiling, const fh_tile *tile, int operand)
{
    const fh_layout *layout = &tiling->layout[operand];
    int64_t first = tile->offset[operand], columns = tile->columns, stride = layout->stride[0];
    if (tiling->listed) {
        int64_t count = tile->rows * columns;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            to[i] = first + layout->listed[i];
        return;
    }
    for (int64_t r = 0; r < tile->rows; r++)
        fh_cpu_count(to + r * columns, columns, first + r * layout->stride[1], stride);
}

void fh_tile_load(void *buffer, const fh_view *view, const fh_tiling *tiling, const fh_tile *tile,
                  int operand)
{
    const fh_layout *layout = &tiling->layout[operand];
    int64_t first = tile->offset[operand], count = tile->rows * tile->columns;
    int size = fh_dtype_size(view->dtype);
    const uint8_t *data = (const uint8_t *)view->data;

    if (view->slot == FH_SLOT_INDEX) {
        list_positions(buffer, tiling, tile, operand);
    } else if (size == 0 && layout->packed && (first | count) % 2 == 0) {
        unpack_nibbles(buffer, data + first / 2, count / 2);
    } else if (size == 0) {
        FOR_ELEMENTS(((uint8_t *)buffer)[i] = data[at >> 1] >> (at & 1) * 4 & 15)
    } else if (tiling->listed) {
        fh_cpu_moves(size)->gather_at(buffer, data + first * size, layout->listed, count);
    } else {
        fh_grid grid = fh_tile_grid(tile, layout);
        fh_cpu_moves(size)->gather(buffer, data + first * size, &grid);
    }
}

void fh_tile_store(const void *buffer, const fh_view *view, const fh_tiling *tiling, const fh_tile *tile,
                   int operand)
{
    const fh_layout *layout = &tiling->layout[operand];
    int64_t first = tile->offset[operand], count = tile->rows * tile->columns;
    int size = fh_dtype_size(view->dtype);
    uint8_t *data = (uint8_t *)view->data;

    if (size == 0 && layout->packed && (first | count) % 2 == 0) {
        pack_nibbles(data + first / 2, buffer, count / 2);
    } else if (size == 0) {
        FOR_ELEMENTS(store_nibble(data, at, ((const uint8_t *)buffer)[i]))
    } else if (tiling->listed) {
        fh_cpu_moves(size)->scatter_at(data + first * size, buffer, layout->listed, count);
    } else {
        fh_grid grid = fh_tile_grid(tile, layout);
        fh_cpu_moves(size)->scatter(data + first * size, buffer, &grid);
    }
}

void fh_tile_prefetch(const fh_view *view, const fh_tiling *tiling, const fh_tile *tile, int operand)
{
    int size = fh_dtype_size(view->dtype);
    if (!fh_view_in_memory(view) || tiling->listed)
        return;
    fh_grid grid = fh_tile_grid(tile, &tiling->layout[operand]);
    if (grid.stride != 1)
        grid = (fh_grid){grid.columns, grid.rows, grid.stride, grid.pitch};
    if (grid.stride != 1)
        return;
    for (int64_t r = 0; r < (grid.pitch ? grid.rows : 1); r++) {
        const char *row = view->data + (tile->offset[operand] + r * grid.pitch) * size;
        for (int64_t i = 0; i < grid.columns * size; i += 64)
            __builtin_prefetch(row + i, 0, 2);
    }
}
