/* Casts to and from the blocked layouts of tensor/format.h. */
#include <stdlib.h>
#include <string.h>

#include "base/handle.h"
#include "ops/core/declare.h"
#include "ops/core/operands.h"
#include "tensor/format.h"

enum { WIDEST_BLOCK = 64 };

/* Narrows both views to the whole blocks of one cut, or to its partial last block, and splits `plain`. */
static void take_part(const fh_blocking *b, int i, bool partial, fh_view *blocks, fh_view *plain)
{
    int outer = b->cut[i], inner = b->split.rank - 2 + i;
    int64_t size = b->split.dim[inner], length = plain->shape.dim[outer], whole = length / size;
    *blocks = fh_view_slice(blocks, outer, partial ? whole : 0, partial ? length % size > 0 : whole, 1);
    *blocks = fh_view_slice(blocks, inner, 0, partial ? length % size : size, 1);
    *plain = fh_view_unsqueeze(plain, inner);
    plain->offset += partial ? whole * size * plain->stride[outer] : 0;
    plain->stride[inner] = plain->stride[outer];
    plain->stride[outer] *= size;
    plain->shape.dim[outer] = blocks->shape.dim[outer];
    plain->shape.dim[inner] = blocks->shape.dim[inner];
}

static void copy_blocks(fh_plan *plan, const fh_blocking *b, const fh_view *storage, const fh_view *plain,
                        bool to_blocks)
{
    fh_view all = *storage;
    all.shape = b->split;
    for (int64_t d = all.shape.rank - 1, stride = 1; d >= 0; stride *= all.shape.dim[b->order[d--]])
        all.stride[b->order[d]] = stride;
    if (to_blocks && fh_view_count(storage) > fh_view_count(plain))
        fh_fill_zero(plan, storage);
    for (int part = 0; part < 4; part++) {
        fh_view blocks = all, elements = *plain;
        take_part(b, 0, part & 1, &blocks, &elements);
        take_part(b, 1, part & 2, &blocks, &elements);
        fh_copy(plan, to_blocks ? &blocks : &elements, to_blocks ? &elements : &blocks);
    }
}

/* Checks the storage shape of a blocked argument, and makes its operand the whole of that storage, so that
   this is what is checked against the allocation and for overlap. */
static aclnnStatus claim_storage(fh_call *call, const fh_view *view, const fh_tensor *tensor, fh_blocking *b)
{
    fh_shape given = {tensor->storage_rank, {0}};
    memcpy(given.dim, tensor->storage_shape, given.rank * sizeof *given.dim);
    int64_t width = fh_labelled_width(tensor->format);
    *b = fh_blocking_of(fh_blocks_of(tensor->format), &view->shape,
                        width ? width : FH_MAX(FH_MIN(given.dim[given.rank - 1], WIDEST_BLOCK), 1));
    FH_REQUIRE(call, fh_shape_equal(&given, &b->storage) && fh_shape_valid(&given),
               "%s has storage shape %s; in its format it must be %s", view->name, fh_shape_text(&given).text,
               fh_shape_text(&b->storage).text);
    fh_claim_storage(call, view, fh_shape_count(&given));
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_format_cast(fh_call *call, const aclnnNpuFormatCast_arguments *a)
{
    const fh_view *source = a->srcTensor;
    fh_view *target;
    FH_TRY(fh_result_like(call, source, &source->shape, &target));
    const fh_tensor *from = fh_descriptor_of(call, source), *to = fh_descriptor_of(call, target);
    FH_REQUIRE(call, fh_is_blocked(to) || fh_blocks_of(to->format) == FH_NO_BLOCKS,
               "dstTensor has format %d, but not the storage shape that "
               "aclnnNpuFormatCastCalculateSizeAndFormat gives",
               to->format);
    fh_view plain = *source;
    fh_blocking b;
    if (fh_is_blocked(from)) {
        plain = fh_is_blocked(to) ? fh_plan_temp(call->plan, source->dtype, &source->shape) : *target;
        FH_TRY(claim_storage(call, source, from, &b));
        copy_blocks(call->plan, &b, source, &plain, false);
    }
    if (fh_is_blocked(to)) {
        FH_TRY(claim_storage(call, target, to, &b));
        copy_blocks(call->plan, &b, target, &plain, true);
    } else if (!fh_is_blocked(from)) {
        fh_copy(call->plan, target, source);
    }
    return ACLNN_SUCCESS;
}

FH_EXPORT aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor *srcTensor,
                                                               const int dstFormat, const int additionalDtype,
                                                               int64_t **dstShape, uint64_t *dstShapeSize,
                                                               int *actualFormat)
{
    if (!srcTensor || !dstShape || !dstShapeSize || !actualFormat)
        return fh_reject_null(__func__, !srcTensor      ? "srcTensor"
                                        : !dstShape     ? "dstShape"
                                        : !dstShapeSize ? "dstShapeSize"
                                                        : "actualFormat");
    const fh_tensor *tensor = fh_handle_get(FH_HANDLE_TENSOR, srcTensor);
    fh_blocks kind = fh_blocks_of(dstFormat);
    FH_REQUIRE_OF(__func__, tensor, "srcTensor was destroyed, or is not an aclTensor");
    FH_REQUIRE_OF(
        __func__, kind != FH_NO_BLOCKS || dstFormat == ACL_FORMAT_ND || dstFormat == ACL_FORMAT_NCDHW,
        "dstFormat is %d; accepted: ND, NCDHW, FRACTAL_NZ and its C0 variants, NDC1HWC0, FRACTAL_Z_3D",
        dstFormat);
    FH_REQUIRE_OF(__func__,
                  additionalDtype == ACL_DT_UNDEFINED || fh_dtype_bits((aclDataType)additionalDtype),
                  "additionalDtype is %d; it must be a dtype or -1", additionalDtype);
    fh_shape shape = {FH_MIN(tensor->rank, FH_MAX_RANK), {0}};
    memcpy(shape.dim, tensor->shape, shape.rank * sizeof *shape.dim);
    FH_REQUIRE_OF(
        __func__,
        tensor->rank <= FH_MAX_RANK && fh_blocks_fit(kind, shape.rank) && fh_shape_valid(&shape) &&
            fh_dtype_bits(tensor->dtype),
        "srcTensor, %s %s, cannot take format %d: FRACTAL_NZ needs rank 2 to 6, and the 3-D layouts rank 5",
        fh_dtype_name(tensor->dtype), fh_shape_text(&shape).text, dstFormat);
    int format = dstFormat;
    if (kind != FH_NO_BLOCKS)
        shape =
            fh_blocking_of(kind, &shape, fh_choose_width(tensor->dtype, additionalDtype, &format)).storage;
    int64_t *sizes = malloc(sizeof shape.dim);
    if (!sizes)
        return fh_fail(ACLNN_ERR_INNER_NULLPTR, "%s: out of host memory", __func__);
    *dstShape = memcpy(sizes, shape.dim, sizeof shape.dim);
    *dstShapeSize = shape.rank;
    *actualFormat = format;
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
