/* Triangles and diagonals of matrices. */
#include "plan/compose/triangle.h"

#include <inttypes.h>

#include "ops/core/declare.h"

static aclnnStatus plan_triangle(fh_call *call, const fh_view *self, int64_t diagonal, fh_triangle_side side)
{
    fh_view *out;
    FH_TRY(fh_require_rank(call, self, 2, FH_MAX_RANK));
    FH_TRY(fh_result_like(call, self, &self->shape, &out));
    fh_triangle(call->plan, out, self, side, diagonal);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_diag_flat(fh_call *call, const fh_view *self, int64_t diagonal)
{
    FH_REQUIRE(call, diagonal >= -FH_MAX_ELEMENTS && diagonal <= FH_MAX_ELEMENTS,
               "diagonal is %" PRId64 "; its magnitude must be at most 2^48", diagonal);
    int64_t side = fh_view_count(self) + imaxabs(diagonal);
    fh_view *out;
    FH_TRY(fh_result(call, self->dtype, &(fh_shape){2, {side, side}}, 0, &out));
    fh_view line = fh_view_diagonal(out, diagonal);
    fh_fill_zero(call->plan, out);
    fh_copy_reshaped(call->plan, &line, self);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_diag(fh_call *call, const aclnnDiag_arguments *a)
{
    const fh_view *self = a->self;
    FH_TRY(fh_require_rank(call, self, 1, 2));
    if (self->shape.rank == 1)
        return plan_diag_flat(call, self, a->diagonal);
    fh_view line = fh_view_diagonal(self, a->diagonal), *out;
    FH_TRY(fh_result(call, self->dtype, &line.shape, 0, &out));
    fh_copy(call->plan, out, &line);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
