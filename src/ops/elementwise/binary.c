/* The arithmetic and selections that are more than a formula of their promoted inputs. */

#include <inttypes.h>

#include "ops/core/declare.h"
#include "ops/core/operands.h"
#include "ops/core/scalar.h"

typedef enum sum_form { PLUS, MINUS, MINUS_REVERSED } sum_form;

/* The values of aclnnDivMod's `mode`. */
enum { DIVIDE_TRULY, DIVIDE_TRUNCATING, DIVIDE_FLOORING };

static fh_view negated(const fh_view *scalar)
{
    switch (fh_dtype_kind(scalar->dtype)) {
    case FH_KIND_COMPLEX:
        return fh_view_scalar(ACL_COMPLEX128,
                              (fh_value){.c128 = {-fh_scalar_real(scalar), -fh_scalar_imaginary(scalar)}});
    case FH_KIND_FLOAT:
        return fh_view_real(-fh_scalar_real(scalar));
    default:
        return fh_view_integer((int64_t) - (uint64_t)fh_scalar_integer(scalar));
    }
}

/* A factor takes no part in promotion, and may be of no higher kind than `highest`. */
static aclnnStatus check_factor(const fh_call *call, const fh_view *factor, aclDataType compute,
                                fh_kind highest)
{
    FH_REQUIRE(call, fh_dtype_kind(factor->dtype) <= FH_MAX(fh_dtype_kind(compute), highest),
               "%s has dtype %s, which cannot be cast to %s, the dtype of the result", factor->name,
               fh_dtype_name(factor->dtype), fh_dtype_name(compute));
    return ACLNN_SUCCESS;
}

/* self + alpha * other, self - alpha * other or other - alpha * self */
static aclnnStatus plan_add_scaled(fh_call *call, const fh_view *self, const fh_view *other,
                                   const fh_view *alpha, sum_form form)
{
    const fh_view *inputs[] = {self, other};
    bool minus = form != PLUS, reversed = form == MINUS_REVERSED;
    const fh_view *base = inputs[reversed], *term = inputs[!reversed];
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, inputs, call->op->rule, &compute));
    FH_TRY(check_factor(call, alpha, compute, FH_KIND_INTEGER));
    if (compute == ACL_BOOL ? fh_scalar_truth(alpha) : fh_scalar_is(alpha, 1))
        return FH_ELEMENTWISE(call, minus ? FH_FORMULA_sub : FH_FORMULA_add, compute, base, term);

    /* An integer is converted before it is negated, or its zero would have the wrong sign. */
    bool to_real = fh_dtype_kind(alpha->dtype) < FH_KIND_FLOAT && fh_dtype_kind(compute) >= FH_KIND_FLOAT;
    fh_view factor = to_real ? fh_view_real(fh_scalar_real(alpha)) : *alpha;
    if (minus)
        factor = negated(&factor);
    bool by_real = fh_dtype_in(compute, FH_COMPLEXES) && fh_scalar_imaginary(alpha) == 0;
    return FH_ELEMENTWISE(call, by_real ? FH_FORMULA_fma_by_real : FH_FORMULA_fma, compute, term, &factor,
                          base);
}

/* addcmul and addcdiv, of three tensors, and lerp, of two. */
static aclnnStatus plan_with_factor(fh_call *call, fh_formula formula, const fh_view *first,
                                    const fh_view *second, const fh_view *third, const fh_view *factor)
{
    const fh_view *inputs[] = {first, second, third ? third : factor, factor};
    int tensors = third ? 3 : 2;
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, tensors, inputs, call->op->rule, &compute));
    FH_TRY(check_factor(call, factor, compute, FH_KIND_FLOAT));
    return fh_elementwise(call, formula, compute, tensors + 1, inputs, call->op->rule);
}

/* Whether `divisor` is a scalar from 2 to the largest value of an integer dtype. */
static bool is_constant_divisor(const fh_view *divisor, aclDataType compute)
{
    if (divisor->slot != FH_SLOT_SCALAR || !fh_dtype_in(compute, FH_INTEGERS))
        return false;
    int64_t value = fh_scalar_integer(divisor);
    return value >= 2 && value >> (fh_dtype_bits(compute) - fh_dtype_in(compute, FH_SIGNED)) == 0;
}

/* Finds the multiplier and shift that math/integer/integer_division.h describes. */
static aclnnStatus divide_by_constant(fh_call *call, fh_formula formula, aclDataType compute,
                                      const fh_view *dividend, uint64_t divisor, unsigned rule)
{
    int width = fh_dtype_bits(compute), bits = 64 - __builtin_clzll(divisor - 1);
    unsigned __int128 power = (unsigned __int128)1 << (width == 8 ? 16 : width - 1 + bits);
    fh_view multiplier = fh_view_integer((int64_t)FH_CEIL_DIV(power, divisor));
    fh_view shift = fh_view_integer(width == 16 ? 1 << (16 - bits) : bits - 1);
    const fh_view *inputs[] = {dividend, &multiplier, &shift};
    return fh_elementwise(call, formula, compute, width == 8 ? 2 : 3, inputs, rule);
}

/* CANN 8 divides integers into an integer output, and clients count on that. */
static aclnnStatus plan_true_divide(fh_call *call, const aclnnDiv_arguments *a)
{
    const fh_view *out = a->out.given;
    bool whole = out && fh_dtype_in(out->dtype, FH_INTEGERS) &&
                 fh_dtype_in(fh_promote(a->self->dtype, a->other->dtype), FH_INTEGERS);
    return whole ? fh_map_inputs(call, FH_FORMULA_div_trunc, 0)
                 : fh_map_inputs(call, FH_FORMULA_div, FH_TO_FLOAT);
}

static aclnnStatus plan_divide(fh_call *call, const fh_view *self, const fh_view *other, int64_t mode)
{
    FH_REQUIRE(call, mode >= DIVIDE_TRULY && mode <= DIVIDE_FLOORING,
               "mode is %" PRId64 "; it must be 0 (no rounding), 1 (towards zero) or 2 (down)", mode);
    if (mode == DIVIDE_TRULY)
        return fh_map_inputs(call, FH_FORMULA_div, FH_TO_FLOAT);

    const fh_view *inputs[] = {self, other};
    bool floored = mode == DIVIDE_FLOORING;
    unsigned rule = floored ? 0 : call->op->rule;
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    FH_REQUIRE(call, !fh_dtype_in(compute, FH_COMPLEXES),
               "%s is complex, and such a quotient cannot be rounded",
               inputs[!fh_dtype_in(inputs[0]->dtype, FH_COMPLEXES)]->name);
    if (is_constant_divisor(inputs[1], compute))
        return divide_by_constant(
            call, floored ? FH_FORMULA_div_floor_by_constant : FH_FORMULA_div_trunc_by_constant, compute,
            self, fh_scalar_integer(other), rule);
    return fh_elementwise(call, floored ? FH_FORMULA_div_floor : FH_FORMULA_div_trunc, compute, 2, inputs,
                          rule);
}

/* One kernel serves every width. */
static aclnnStatus plan_gcd(fh_call *call, const aclnnGcd_arguments *a)
{
    const fh_view *inputs[] = {a->self, a->other};
    aclDataType result;
    fh_shape shape;
    fh_view *out;
    FH_TRY(fh_common_dtype(call, 2, inputs, call->op->rule, &result));
    FH_TRY(fh_common_shape(call, 2, inputs, &shape));
    FH_TRY(fh_result(call, result, &shape, 0, &out));
    fh_map(call->plan, FH_FORMULA_gcd, ACL_INT64, out, 2, inputs);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_clamp(fh_call *call, const fh_view *low, const fh_view *high)
{
    if (!low && !high)
        return fh_reject_null(call->op->row.name, "clipValueMin, as well as clipValueMax,");
    return fh_map_inputs(call, !high ? FH_FORMULA_maximum : !low ? FH_FORMULA_minimum : FH_FORMULA_clamp, 0);
}

/* The bounds take the tensor's dtype. */
static aclnnStatus plan_hardtanh(fh_call *call, const fh_view *self, const fh_view *low, const fh_view *high)
{
    FH_TRY(check_factor(call, low, self->dtype, FH_KIND_FLOAT));
    FH_TRY(check_factor(call, high, self->dtype, FH_KIND_FLOAT));
    return FH_ELEMENTWISE(call, FH_FORMULA_clamp, self->dtype, self, low, high);
}

static aclnnStatus plan_where(fh_call *call, const aclnnSWhere_arguments *a)
{
    const fh_view *choices[] = {a->self, a->other};
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, choices, 0, &compute));
    return FH_ELEMENTWISE(call, FH_FORMULA_where, compute, a->condition, choices[0], choices[1]);
}

/* -0 + scale * mask * self: adding -0 changes no product. */
static aclnnStatus plan_masked_scale(fh_call *call, const aclnnMaskedScale_arguments *a)
{
    const fh_view *self = a->self, *mask = a->mask;
    fh_view zero = fh_view_real(-0.0), scale = fh_view_real(a->scale), *out;
    FH_TRY(fh_require_broadcast(call, mask, self));
    FH_TRY(fh_result(call, self->dtype, &self->shape, 0, &out));
    FH_MAP(call->plan, addcmul, fh_widened(self->dtype), out, &zero, mask, self, &scale);
    return ACLNN_SUCCESS;
}

/* Lines `view` up with `span` dimensions of x, from `axis` on. A single element goes with any. */
static aclnnStatus align(const fh_call *call, const fh_view *x, int axis, int64_t span, fh_view *view)
{
    if (fh_view_count(view) == 1) {
        view->shape.rank = 0;
        return ACLNN_SUCCESS;
    }
    FH_REQUIRE(call, view->shape.rank == span && span <= x->shape.rank - axis,
               "%s has shape %s; it must match %" PRId64 " dimensions of x, %s, from axis %d on", view->name,
               fh_shape_text(&view->shape).text, span, fh_shape_text(&x->shape).text, axis);
    while (view->shape.rank < x->shape.rank - axis)
        *view = fh_view_unsqueeze(view, view->shape.rank);
    return fh_require_broadcast(call, view, x);
}

static aclnnStatus plan_scale(fh_call *call, const aclnnScale_arguments *a)
{
    const fh_view *x = a->x;
    int count = a->bias ? 3 : 2, axis;
    fh_view scale = *a->scale, bias = a->bias ? *a->bias : scale;
    FH_TRY(fh_dim(call, "axis", a->axis, x->shape.rank, &axis));
    int64_t span = scale.shape.rank, axes = a->numAxes, rest = x->shape.rank - axis;
    if (a->scaleFromBlob) {
        FH_REQUIRE(call, axes >= -1 && axes <= rest, "numAxes is %" PRId64 "; it must be from -1 to %" PRId64,
                   axes, rest);
        span = axes < 0 ? rest : axes;
    }
    FH_TRY(align(call, x, axis, span, &scale));
    FH_TRY(align(call, x, axis, span, &bias));
    const fh_view *inputs[] = {x, &scale, &bias};
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, count, inputs, 0, &compute));
    return fh_elementwise(call, count == 3 ? FH_FORMULA_fma : FH_FORMULA_mul, compute, count, inputs, 0);
}

#include "ops/core/define.h"
