/* Products of matrices and vectors. */
#include "plan/primitives/matmul.h"

#include <inttypes.h>

#include "ops/core/declare.h"

static aclnnStatus require_inner_sizes(const fh_call *call, const fh_view *a, const fh_view *b)
{
    int64_t columns = a->shape.dim[a->shape.rank - 1], rows = b->shape.dim[FH_MAX(b->shape.rank - 2, 0)];
    FH_REQUIRE(call, columns == rows, "%s has shape %s; it must have as many rows as %s, %s, has columns",
               b->name, fh_shape_text(&b->shape).text, a->name, fh_shape_text(&a->shape).text);
    return ACLNN_SUCCESS;
}

/* A rank of 0 admits any. */
static aclnnStatus plan_matmul(fh_call *call, const fh_view *self, int self_rank, const fh_view *other,
                               int other_rank, int64_t cube_math)
{
    FH_TRY(fh_require_rank(call, self, FH_MAX(self_rank, 1), self_rank ? self_rank : FH_MAX_RANK));
    FH_TRY(fh_require_rank(call, other, FH_MAX(other_rank, 1), other_rank ? other_rank : FH_MAX_RANK));
    FH_TRY(require_inner_sizes(call, self, other));
    FH_TRY(fh_require_cube_math(call, cube_math));
    bool has_rows = self->shape.rank > 1, has_columns = other->shape.rank > 1;
    fh_view a = has_rows ? *self : fh_view_unsqueeze(self, 0);
    fh_view b = has_columns ? *other : fh_view_unsqueeze(other, 1);

    fh_shape matrices = a.shape, batch = b.shape;
    matrices.rank -= 2;
    batch.rank -= 2;
    FH_REQUIRE(call, fh_shape_broadcast(&matrices, &batch),
               "%s has shape %s, whose batch does not broadcast with that of self, %s", other->name,
               fh_shape_text(&other->shape).text, fh_shape_text(&self->shape).text);
    fh_shape shape = matrices;
    int64_t m = a.shape.dim[a.shape.rank - 2], n = b.shape.dim[b.shape.rank - 1];
    matrices.dim[matrices.rank++] = m;
    matrices.dim[matrices.rank++] = n;
    if (has_rows)
        shape.dim[shape.rank++] = m;
    if (has_columns)
        shape.dim[shape.rank++] = n;
    fh_view *out;
    FH_TRY(fh_result(call, fh_promote(a.dtype, b.dtype), &shape, 0, &out));
    fh_matmul_reshaped(call->plan, (fh_product){out, &a, &b, .alpha = 1}, &matrices);
    return ACLNN_SUCCESS;
}

/* An optional tensor as [rows, columns], in `room`. One row may come in any shape, and if it is `shareable`,
   one element may serve for all. */
static aclnnStatus per_column(fh_call *call, const fh_view **view, int64_t rows, int64_t columns,
                              bool shareable, fh_view *room)
{
    const fh_view *given = *view;
    if (!given)
        return ACLNN_SUCCESS;
    fh_shape shape = {2, {rows, shareable && rows == 1 && fh_view_count(given) == 1 ? 1 : columns}};
    if (rows != 1 || fh_view_count(given) != shape.dim[1])
        FH_TRY(fh_require_shape(call, given, &shape));
    *room = fh_reshaped(call->plan, given, &shape);
    *view = room;
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_quantized_matmul(fh_call *call, const aclnnWeightQuantBatchMatmulV2_arguments *a)
{
    const fh_view *x = a->x, *weight = a->weight;
    FH_TRY(fh_require_absent(call, a->quantScaleOptional));
    FH_TRY(fh_require_absent(call, a->quantOffsetOptional));
    FH_TRY(fh_require_rank(call, x, 2, 2));
    FH_TRY(fh_require_rank(call, weight, 2, 2));
    FH_TRY(require_inner_sizes(call, x, weight));
    int64_t group = a->antiquantGroupSize, k = weight->shape.dim[0], n = weight->shape.dim[1];
    FH_REQUIRE(call, group >= 0 && group % FH_QUANTIZED_GROUP == 0,
               "antiquantGroupSize is %" PRId64 "; it must be 0 or a positive multiple of 32", group);

    fh_product product = {NULL, x, weight, 1, a->biasOptional, a->antiquantScale, a->antiquantOffsetOptional,
                          group};
    fh_view *out, scale, offset, bias;
    int64_t groups = group ? FH_CEIL_DIV(k, group) : 1;
    FH_TRY(per_column(call, &product.scale, groups, n, true, &scale));
    FH_TRY(per_column(call, &product.offset, groups, n, true, &offset));
    FH_TRY(per_column(call, &product.addend, 1, n, false, &bias));
    FH_TRY(fh_result(call, x->dtype, &(fh_shape){2, {x->shape.dim[0], n}}, 0, &out));
    product.out = out;
    fh_matmul_as(call->plan, &product);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
