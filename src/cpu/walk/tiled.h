/* The tile pipeline behind map, find and random. Each tile is loaded and cast, computed, then cast and
   stored; an operand that is dense and of the kernel's dtype is used where it lies. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/walk/kernel.h"
#include "cpu/walk/tiling.h"

/* The odd size keeps buffers out of each other's cache sets. */
typedef struct fh_buffer {
    _Alignas(64) char bytes[FH_TILE_BYTES + 64];
} fh_buffer;

typedef struct fh_pipeline {
    const fh_view
        *views; /* the operands of the tiling: the output, unless this is a search, then the inputs */
    const fh_map_params *params;
    int inputs, first_input;
    fh_loop *loop;
    const uint16_t *table; /* for fh_cpu_look_up */
    bool stream, prefetch, random;
    uint64_t seed, offset; /* if random */
    atomic_bool found;     /* by a search */
    fh_work *run;          /* fh_pipeline_run or fh_sweep_run */
    int64_t items;         /* for `run`: tiles, or elements */
    int64_t piece;         /* for a sweep */
    fh_tiling tiling;
} fh_pipeline;

/* Runs a range of the tiles of an fh_pipeline. If it streams, fh_cpu_stream_end must follow. */
fh_work fh_pipeline_run;

/* Writes `count` copies of what a route makes of an element. */
void fh_fill_cast(void *to, int64_t count, const void *element, aclDataType dtype, const fh_route *route);

/* Bytes per element in a tile's buffer. */
static inline int fh_buffered_size(aclDataType dtype)
{
    return FH_CEIL_DIV(fh_dtype_bits(dtype), 8);
}

/* The same after a route, for elements that had `size` before it. */
static inline int fh_size_after(const fh_route *route, int size)
{
    return route->length ? fh_buffered_size(fh_signatures[route->kernel[route->length - 1]].out) : size;
}
