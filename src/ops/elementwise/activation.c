/* The activations that need more than a formula: those with a mode, a gate or an integer threshold. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ops/core/declare.h"
#include "ops/core/scalar.h"

static aclnnStatus choose_gelu(const fh_call *call, int64_t approximate, fh_formula *formula)
{
    FH_REQUIRE(call, approximate == 0 || approximate == 1,
               "approximate is %" PRId64 "; it must be 0 (erf) or 1 (tanh)", approximate);
    *formula = approximate ? FH_FORMULA_gelu_tanh : FH_FORMULA_gelu;
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_gelu(fh_call *call, const aclnnGeluV2_arguments *a)
{
    const fh_view *x = a->x;
    fh_formula formula = FH_FORMULA_gelu;
    FH_TRY(choose_gelu(call, a->approximate, &formula));
    return fh_elementwise(call, formula, x->dtype, 1, &x, 0);
}

static aclnnStatus plan_gelu_backward(fh_call *call, const fh_view *gradient, const fh_view *self,
                                      const char *approximate)
{
    bool exact = strcmp(approximate, "none") == 0;
    FH_REQUIRE(call, exact || strcmp(approximate, "tanh") == 0, "approximate must be \"none\" or \"tanh\"");
    const fh_view *inputs[] = {gradient, self};
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    return fh_elementwise(call, exact ? FH_FORMULA_gelu_backward : FH_FORMULA_gelu_tanh_backward, compute, 2,
                          inputs, 0);
}

static aclnnStatus halve(const fh_call *call, const fh_view *whole, int64_t along, fh_view halves[2])
{
    int dim;
    FH_TRY(fh_dim(call, "dim", along, whole->shape.rank, &dim));
    FH_REQUIRE(call, whole->shape.rank > 0 && whole->shape.dim[dim] % 2 == 0,
               "%s has shape %s; its size along dim %d must be even", whole->name,
               fh_shape_text(&whole->shape).text, dim);
    int64_t size = whole->shape.dim[dim] / 2;
    halves[0] = fh_view_slice(whole, dim, 0, size, 1);
    halves[1] = fh_view_slice(whole, dim, size, size, 1);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_swiglu(fh_call *call, const aclnnSwiGlu_arguments *a)
{
    fh_view halves[2] = {0};
    FH_TRY(halve(call, a->x, a->dim, halves));
    return fh_elementwise(call, FH_FORMULA_swiglu, halves[0].dtype, 2,
                          (const fh_view *[]){halves, halves + 1}, 0);
}

/* The product is taken with the factor as stored, so out is exactly outGelu times the other half. */
static aclnnStatus plan_geglu(fh_call *call, const aclnnGeGluV3_arguments *a)
{
    fh_view halves[2] = {0}, *out, *factor;
    fh_formula formula = FH_FORMULA_gelu;
    FH_TRY(halve(call, a->self, a->dim, halves));
    FH_TRY(choose_gelu(call, a->approximate, &formula));
    bool left = a->activateLeft != 0;
    const fh_view *gate = &halves[!left];
    FH_TRY(fh_result_in(call, a->out, gate->dtype, &gate->shape, FH_SAME_DTYPE, &out));
    FH_TRY(fh_result_in(call, a->outGelu, gate->dtype, &gate->shape, FH_SAME_DTYPE, &factor));
    fh_builder b;
    fh_build(&b, call->plan);
    fh_term activated = fh_apply_to_views(&b, formula, gate->dtype, 1, &gate);
    fh_store(&b, factor, activated);
    fh_store(&b, out, FH_APPLY(&b, mul, gate->dtype, activated, fh_load(&b, &halves[left])));
    fh_map_program(&b);
    return ACLNN_SUCCESS;
}

/* An integer is above a threshold just when it is above the threshold's floor. A floor that the tensor's
   dtype might not hold is compared in i64. */
static aclnnStatus plan_threshold(fh_call *call, fh_formula formula, const fh_view *self,
                                  const fh_view *limit, const fh_view *value)
{
    fh_view threshold = *limit;
    aclDataType compute = value->slot == FH_SLOT_SCALAR ? self->dtype : fh_promote(self->dtype, value->dtype);
    if (fh_dtype_kind(compute) == FH_KIND_INTEGER) {
        if (fh_dtype_kind(threshold.dtype) >= FH_KIND_FLOAT) {
            double real = fh_scalar_real(&threshold);
            threshold = fh_view_real(isnan(real) ? -INFINITY : floor(real));
        }
        int64_t whole = fh_scalar_integer(&threshold), greatest = INT64_MAX >> (64 - fh_dtype_bits(compute));
        threshold = fh_view_integer(whole);
        if (whole > greatest || whole < (compute == ACL_UINT8 ? 0 : -greatest))
            compute = ACL_INT64;
    }
    return fh_elementwise(call, formula, compute, 3, (const fh_view *[]){self, &threshold, value}, 0);
}

#include "ops/core/define.h"
