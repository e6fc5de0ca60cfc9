/* Moving a view's elements together, and with them any view that was derived from it. */
#pragma once

#include "tensor/view.h"

/* A view's bytes as a box of falling strides, whose last dimension is a run of adjacent bytes. */
typedef struct fh_packing {
    int rank;
    int64_t low, bytes; /* the first byte, from the view's `data`, and how many there are */
    int64_t size[FH_MAX_RANK + 1], stride[FH_MAX_RANK + 1];
} fh_packing;

/* False if the view is empty, has elements of less than a byte, or has dimensions that interleave. */
bool fh_packing_of(const fh_view *whole, fh_packing *packing);

/* Gives `part` the offset and strides that it has once the box is dense and starts at byte `start`. False,
   leaving it unchanged, if it does not step evenly through the box. */
bool fh_view_pack(fh_view *part, const fh_packing *packing, int64_t start);
