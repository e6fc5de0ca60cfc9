/* An NPU's blocked layouts. The view of such a tensor has its plain shape, and the storage that of the
   blocks:

     FRACTAL_NZ     [..., H, W]       as [..., W / C0, H / 16, 16, C0]
     NDC1HWC0       [N, C, D, H, W]   as [N, D, C / C0, H, W, C0]
     FRACTAL_Z_3D   [N, C, D, H, W]   as [D * C / C0 * H * W, N / 16, 16, C0]

   The quotients round up, and the padding is zero. */
#pragma once

#include "tensor/descriptors.h"
#include "tensor/view.h"

typedef enum fh_blocks { FH_NO_BLOCKS, FH_FRACTAL_NZ, FH_NDC1HWC0, FH_FRACTAL_Z_3D } fh_blocks;

fh_blocks fh_blocks_of(int format);
bool fh_blocks_fit(fh_blocks kind, int rank);

/* Whether the tensor has the label of a blocked layout, and a storage shape of that layout's rank. */
bool fh_is_blocked(const fh_tensor *tensor);

/* The width of the blocks that a label names; 0 if it names none. */
int fh_labelled_width(int format);

/* The width of the blocks for a dtype, or for `additional` unless that is -1, and the label that says so. */
int fh_choose_width(aclDataType dtype, int additional, int *format);

/* How a plain shape is cut into blocks. In `split`, a dimension that is cut counts blocks, and two more at
   the end count the rows and columns within one. `order` lists the dimensions of `split` as they lie in
   memory. */
typedef struct fh_blocking {
    int cut[2];
    fh_shape split, storage;
    int order[FH_MAX_RANK];
} fh_blocking;

fh_blocking fh_blocking_of(fh_blocks kind, const fh_shape *shape, int64_t width);
