#include "tensor/format.h"

#include <string.h>

#include "base/macros.h"

enum { BLOCK_HEIGHT = 16, BLOCK_BITS = 256, MOST_NZ_RANK = FH_MAX_RANK - 2 };

/* The labels of FRACTAL_NZ for blocks that are not 32 bytes wide. */
static const struct {
    aclFormat label;
    int width;
} nz_labels[] = {{ACL_FORMAT_FRACTAL_NZ_C0_2, 2},
                 {ACL_FORMAT_FRACTAL_NZ_C0_4, 4},
                 {ACL_FORMAT_FRACTAL_NZ_C0_8, 8},
                 {ACL_FORMAT_FRACTAL_NZ_C0_16, 16},
                 {ACL_FORMAT_FRACTAL_NZ_C0_32, 32}};

int fh_labelled_width(int format)
{
    for (int i = 0; i < FH_COUNT(nz_labels); i++)
        if ((int)nz_labels[i].label == format)
            return nz_labels[i].width;
    return 0;
}

fh_blocks fh_blocks_of(int format)
{
    if (format == ACL_FORMAT_FRACTAL_NZ || fh_labelled_width(format))
        return FH_FRACTAL_NZ;
    return format == ACL_FORMAT_NDC1HWC0 ? FH_NDC1HWC0
           : format == ACL_FRACTAL_Z_3D  ? FH_FRACTAL_Z_3D
                                         : FH_NO_BLOCKS;
}

bool fh_blocks_fit(fh_blocks kind, int rank)
{
    return kind == FH_NO_BLOCKS || (kind == FH_FRACTAL_NZ ? rank >= 2 && rank <= MOST_NZ_RANK : rank == 5);
}

bool fh_is_blocked(const fh_tensor *tensor)
{
    fh_blocks kind = fh_blocks_of(tensor->format);
    int storage_rank = kind == FH_FRACTAL_NZ ? tensor->rank + 2 : kind == FH_NDC1HWC0 ? 6 : 4;
    return kind != FH_NO_BLOCKS && fh_blocks_fit(kind, tensor->rank) && tensor->storage_rank == storage_rank;
}

fh_blocking fh_blocking_of(fh_blocks kind, const fh_shape *shape, int64_t width)
{
    enum { N, C, D, H, W, ROW, COLUMN };
    int rank = shape->rank;
    fh_blocking b = {{N, C}, *shape, .order = {N, D, C, H, W, ROW, COLUMN}};
    if (kind == FH_FRACTAL_Z_3D)
        memcpy(b.order, (int[]){D, C, H, W, N}, sizeof(int[5]));
    for (int d = 0; kind == FH_FRACTAL_NZ && d < rank + 2; d++)
        b.order[d] = d == rank - 2 ? d + 1 : d == rank - 1 ? d - 1 : d;
    for (int i = 0; i < 2; i++) {
        int64_t size = i ? width : kind == FH_NDC1HWC0 ? 1 : BLOCK_HEIGHT;
        b.cut[i] += kind == FH_FRACTAL_NZ ? rank - 2 : 0;
        b.split.dim[b.cut[i]] = FH_CEIL_DIV(shape->dim[b.cut[i]], size);
        b.split.dim[b.split.rank++] = size;
    }
    for (int d = 0; d < b.split.rank; d++) {
        int64_t size = b.split.dim[b.order[d]];
        if (kind == FH_FRACTAL_Z_3D && d > 0 && d < 4)
            b.storage.dim[0] *= size;
        else if (kind != FH_NDC1HWC0 || b.order[d] != ROW)
            b.storage.dim[b.storage.rank++] = size;
    }
    return b;
}

int fh_choose_width(aclDataType dtype, int additional, int *format)
{
    int own = BLOCK_BITS / fh_dtype_bits(dtype), bits = fh_dtype_bits((aclDataType)additional);
    if (*format != ACL_FORMAT_FRACTAL_NZ)
        return fh_labelled_width(*format) ? fh_labelled_width(*format) : own;
    int width = bits ? BLOCK_BITS / bits : own;
    for (int i = 0; width != own && i < FH_COUNT(nz_labels); i++)
        if (nz_labels[i].width == width)
            *format = nz_labels[i].label;
    return width;
}
