/* Preparing weights for products and convolutions. An NPU repacks them in a layout that only those operators
   read. Here they read the ordinary one, so the elements stay where they are; the sizes are an NPU's. */
#include <inttypes.h>

#include "base/handle.h"
#include "ops/core/declare.h"

#include "tensor/descriptors.h"

enum { BLOCK = 16, MOST_MATMUL_RANK = 6, MOST_GROUPS = 65535 };

static aclnnStatus read_shape(const char *name, const aclIntArray *handle, const uint64_t *size,
                              int least_rank, int most_rank, fh_shape *shape)
{
    *shape = (fh_shape){0};
    if (!handle || !size)
        return fh_reject_null(name, handle ? "weightTensorSize" : "tensorShape");
    const fh_array *sizes = fh_handle_get(FH_HANDLE_INT_ARRAY, handle);
    FH_REQUIRE_OF(name, sizes, "tensorShape was destroyed, or is not an aclIntArray");
    FH_REQUIRE_OF(name, sizes->count >= (uint64_t)least_rank && sizes->count <= (uint64_t)most_rank,
                  "tensorShape has %" PRIu64 " values; it must have from %d to %d", sizes->count, least_rank,
                  most_rank);
    for (; (uint64_t)shape->rank < sizes->count; shape->rank++)
        shape->dim[shape->rank] = ((const int64_t *)sizes->items)[shape->rank];
    FH_REQUIRE_OF(name, fh_shape_valid(shape),
                  "tensorShape is %s; it must have no negative size and at most 2^48 elements",
                  fh_shape_text(shape).text);
    return ACLNN_SUCCESS;
}

/* The number of elements once two neighbouring dimensions are padded to whole blocks. */
static uint64_t padded_count(fh_shape shape, int rows, int64_t block_width)
{
    shape.dim[rows] = FH_ROUND_UP(shape.dim[rows], BLOCK);
    shape.dim[rows + 1] = FH_ROUND_UP(shape.dim[rows + 1], block_width);
    return fh_shape_count(&shape);
}

static aclnnStatus matmul_weight_size(const char *name, const aclIntArray *sizes, aclDataType dtype,
                                      uint64_t *size)
{
    const fh_dtypes accepted = FH_FLOATS | FH_SET(i8);
    fh_shape shape;
    FH_TRY(read_shape(name, sizes, size, 2, MOST_MATMUL_RANK, &shape));
    FH_REQUIRE_OF(name, fh_dtype_in(dtype, accepted), "dataType is %s (%d); accepted: %s",
                  fh_dtype_name(dtype), dtype, fh_dtypes_text(accepted).text);
    *size = padded_count(shape, shape.rank - 2, dtype == ACL_INT8 ? 2 * BLOCK : BLOCK);
    return ACLNN_SUCCESS;
}

FH_EXPORT aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray *tensorShape,
                                                     uint64_t *weightTensorSize)
{
    return matmul_weight_size(__func__, tensorShape, ACL_FLOAT16, weightTensorSize);
}

FH_EXPORT aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                                       uint64_t *weightTensorSize)
{
    return matmul_weight_size(__func__, tensorShape, dataType, weightTensorSize);
}

static aclnnStatus plan_matmul_weight(fh_call *call, const aclnnTransMatmulWeight_arguments *a)
{
    return fh_require_rank(call, a->mmWeightRef, 2, MOST_MATMUL_RANK);
}

static aclnnStatus check_convolution(const char *name, bool transposed, int64_t groups)
{
    FH_REQUIRE_OF(name, !transposed, "transposed is true; it must be false");
    FH_REQUIRE_OF(name, groups >= 1 && groups <= MOST_GROUPS,
                  "groups is %" PRId64 "; it must be from 1 to %d", groups, MOST_GROUPS);
    return ACLNN_SUCCESS;
}

FH_EXPORT aclnnStatus aclnnCalculateConvolutionWeightSize(const aclIntArray *tensorShape, bool transposed,
                                                          int64_t groups, aclDataType dataType,
                                                          uint64_t *weightTensorSize)
{
    fh_shape shape;
    FH_TRY(read_shape(__func__, tensorShape, weightTensorSize, 4, 4, &shape));
    FH_TRY(check_convolution(__func__, transposed, groups));
    FH_REQUIRE_OF(__func__, dataType == ACL_FLOAT16, "dataType is %s (%d); it must be f16",
                  fh_dtype_name(dataType), dataType);
    *weightTensorSize = padded_count(shape, 0, BLOCK);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_convolution_weight(fh_call *call, const aclnnTransConvolutionWeight_arguments *a)
{
    const fh_view *in = a->weightIn;
    fh_view *out;
    FH_TRY(fh_require_rank(call, in, 4, 4));
    FH_TRY(check_convolution(call->op->row.name, a->transposed, a->groups));
    FH_TRY(fh_result(call, ACL_FLOAT16, &in->shape, 0, &out));
    fh_copy(call->plan, out, in);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
