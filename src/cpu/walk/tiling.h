/* Cuts the iteration space of a map into tiles that fit the first-level cache. */
#pragma once

#include "cpu/walk/move.h"
#include "plan/primitives/map.h"

enum {
    FH_TILE_BYTES = 8192, /* of one operand, in its widest form */
    FH_LISTED_TILE = 256, /* elements, where their offsets are listed */
};

/* How one operand lies in the iteration space. */
typedef struct fh_layout {
    int64_t offset, stride[FH_MAX_RANK + 1];
    bool packed;  /* a tile is one dense run */
    bool by_rows; /* each row of a tile is a dense run, long enough for a kernel call of its own */
    int64_t listed[FH_LISTED_TILE]; /* of each element of a tile, if fh_tiling.listed and not packed */
} fh_layout;

/* Dimension 0 is the columns and 1 the rows; a tile spans a part of both. Where the inner dimensions are too
   short for a strided loop, several of them make up the columns, and the offsets within a tile are listed. */
typedef struct fh_tiling {
    int rank, operands;
    int64_t size[FH_MAX_RANK + 1], tiles[FH_MAX_RANK + 1]; /* elements, and tiles, along each dimension */
    int64_t columns, rows;                                 /* of a whole tile */
    int64_t count;                                         /* of tiles */
    bool listed, transposed;
    int64_t line,
        phase; /* if aligned: elements per cache line, and where in one the first operand's data starts */
    fh_layout layout[FH_MAP_OPERANDS];
} fh_tiling;

typedef struct fh_tile {
    int64_t index[FH_MAX_RANK + 1];
    int64_t columns, rows;
    int64_t offset[FH_MAP_OPERANDS]; /* of its first element in each operand */
} fh_tile;

/* The views are sorted and merged. A tile holds up to `capacity` elements, and `run` if it is a single
   row. */
void fh_tiling_init(fh_tiling *tiling, const fh_view *views, int operands, int64_t capacity, int64_t run);

/* Where tiles are parts of single rows, moves their edges to the cache lines of the first operand. The last
   tile of a row may then have no columns. */
void fh_tiling_align(fh_tiling *tiling, const fh_view *first);

void fh_tile_seek(const fh_tiling *tiling, fh_tile *tile, int64_t number);
void fh_tile_next(const fh_tiling *tiling, fh_tile *tile);

static inline fh_grid fh_tile_grid(const fh_tile *tile, const fh_layout *layout)
{
    return (fh_grid){tile->rows, tile->columns, layout->stride[1], layout->stride[0]};
}
