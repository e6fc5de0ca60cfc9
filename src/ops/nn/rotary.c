/* Rotary position embedding: pairs of elements of the last dimension are rotated. */
#include <inttypes.h>

#include "ops/core/declare.h"

enum { HALVES, NEIGHBOURS };

static aclnnStatus plan_rotary(fh_call *call, const aclnnRotaryPositionEmbedding_arguments *a)
{
    enum { X, COS, SIN, OUT, OPERANDS };
    const fh_view *inputs[] = {a->x, a->cos, a->sin};
    const fh_view *x = a->x;
    int64_t mode = a->mode;
    FH_REQUIRE(call, mode == HALVES || mode == NEIGHBOURS,
               "mode is %" PRId64 "; only 0 (half) and 1 (interleave) are implemented", mode);
    FH_TRY(fh_require_rank(call, x, 1, FH_MAX_RANK));
    FH_TRY(fh_require_broadcast(call, a->cos, x));
    FH_TRY(fh_require_broadcast(call, a->sin, x));
    int last = x->shape.rank - 1;
    int64_t pairs = x->shape.dim[last] / 2;
    FH_REQUIRE(call, x->shape.dim[last] % 2 == 0, "x has shape %s; its last size must be even",
               fh_shape_text(&x->shape).text);
    fh_view *out;
    FH_TRY(fh_result(call, x->dtype, &x->shape, 0, &out));

    fh_view first[OPERANDS], second[OPERANDS];
    aclDataType compute = ACL_FLOAT;
    for (int v = 0; v < OPERANDS; v++) {
        fh_view whole = v == OUT ? *out : fh_view_expand(inputs[v], &x->shape);
        first[v] = fh_view_slice(&whole, last, 0, pairs, mode == HALVES ? 1 : 2);
        second[v] = fh_view_slice(&whole, last, mode == HALVES ? pairs : 1, pairs, mode == HALVES ? 1 : 2);
        compute = v == OUT ? compute : fh_promote(compute, whole.dtype);
    }
    fh_builder b;
    fh_build(&b, call->plan);
    fh_term one[OUT], two[OUT];
    for (int v = 0; v < OUT; v++) {
        one[v] = fh_load(&b, &first[v]);
        two[v] = fh_load(&b, &second[v]);
    }
    fh_store(&b, &first[OUT], FH_APPLY(&b, products_difference, compute, one[X], one[COS], two[X], one[SIN]));
    fh_store(&b, &second[OUT], FH_APPLY(&b, products_sum, compute, two[X], two[COS], one[X], two[SIN]));
    fh_map_program(&b);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"
