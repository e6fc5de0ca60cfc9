/* Loading one operand's part of a tile into a dense buffer, and storing it back. In a buffer, a 4-bit element
   takes the low half of a byte. */
#pragma once

#include "cpu/walk/tiling.h"

void fh_tile_load(void *buffer, const fh_view *view, const fh_tiling *tiling, const fh_tile *tile,
                  int operand);
void fh_tile_store(const void *buffer, const fh_view *view, const fh_tiling *tiling, const fh_tile *tile,
                   int operand);

/* Asks the cache for the operand's part of a tile. */
void fh_tile_prefetch(const fh_view *view, const fh_tiling *tiling, const fh_tile *tile, int operand);
