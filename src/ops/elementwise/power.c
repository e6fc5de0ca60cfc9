/* Powers with a scalar on one side. The usual scalars have formulas that are cheaper than pow. */
#include <float.h>
#include <math.h>

#include "ops/core/declare.h"
#include "ops/core/scalar.h"

static const struct {
    double exponent;
    fh_formula formula;
} short_cuts[] = {
    {2, FH_FORMULA_square},      {0.5, FH_FORMULA_pow_half},        {3, FH_FORMULA_pow_three},
    {-1, FH_FORMULA_reciprocal}, {-0.5, FH_FORMULA_pow_minus_half}, {-2, FH_FORMULA_pow_minus_two},
    {4, FH_FORMULA_pow_four},
};

static double largest_finite(aclDataType dtype)
{
    switch (fh_real_of(dtype)) {
    case ACL_FLOAT16:
        return 0x1.ffcp15;
    case ACL_BF16:
        return 0x1.fep127;
    case ACL_FLOAT:
        return FLT_MAX;
    default:
        return DBL_MAX;
    }
}

static aclnnStatus check_float_exponent(const fh_call *call, const fh_view *exponent, aclDataType compute)
{
    double parts[] = {fh_scalar_real(exponent), fh_scalar_imaginary(exponent)},
           limit = largest_finite(compute);
    for (int i = 0; i < 2; i++)
        FH_REQUIRE(call, !isfinite(parts[i]) || fabs(parts[i]) <= limit,
                   "%s is %g, but the power is computed in %s, which ends at %g", exponent->name, parts[i],
                   fh_dtype_name(compute), limit);
    return ACLNN_SUCCESS;
}

static aclnnStatus check_integer_exponent(const fh_call *call, const fh_view *exponent, aclDataType compute)
{
    FH_REQUIRE(call, compute != ACL_BOOL, "%s is a bool, but must be a number if the base is a bool",
               exponent->name);
    int64_t value = fh_scalar_integer(exponent);
    int64_t limit = compute == ACL_UINT8 ? UINT8_MAX : INT64_MAX >> (64 - fh_dtype_bits(compute));
    FH_REQUIRE(call, value >= 0 && value <= limit,
               "%s is %.17g, but must be from 0 to %lld for a power in %s", exponent->name,
               fh_scalar_real(exponent), (long long)limit, fh_dtype_name(compute));
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_fixed_exponent(fh_call *call, const fh_view *base, const fh_view *exponent)
{
    const fh_view *inputs[] = {base, exponent};
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    FH_TRY(fh_dtype_kind(compute) < FH_KIND_FLOAT ? check_integer_exponent(call, exponent, compute)
                                                  : check_float_exponent(call, exponent, compute));

    bool zeroth = fh_scalar_is(exponent, 0);
    if (zeroth || (fh_scalar_is(exponent, 1) && base->dtype == compute)) {
        fh_view one = fh_view_integer(1), *out;
        FH_TRY(fh_result(call, compute, &base->shape, 0, &out));
        fh_copy(call->plan, out, zeroth ? &one : base);
        return ACLNN_SUCCESS;
    }
    for (size_t i = 0; i < sizeof short_cuts / sizeof *short_cuts; i++)
        if (fh_scalar_is(exponent, short_cuts[i].exponent) &&
            fh_map_result(short_cuts[i].formula, compute) != ACL_DT_UNDEFINED)
            return fh_elementwise(call, short_cuts[i].formula, compute, 1, &base, 0);
    double value = fh_scalar_real(exponent);
    bool whole = fh_dtype_kind(compute) == FH_KIND_FLOAT && fabs(value) < 0x1p22 && value == (int32_t)value;
    return fh_elementwise(call, whole ? FH_FORMULA_pow_whole : FH_FORMULA_pow, compute, 2, inputs, 0);
}

static aclnnStatus plan_fixed_base(fh_call *call, const fh_view *base, const fh_view *exponent)
{
    const fh_view *inputs[] = {base, exponent};
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, inputs, 0, &compute));
    if (fh_scalar_is(base, 2) && fh_dtype_kind(compute) == FH_KIND_FLOAT)
        return fh_elementwise(call, FH_FORMULA_exp2, compute, 1, &exponent, 0);
    return fh_elementwise(call, FH_FORMULA_pow, compute, 2, inputs, 0);
}

#include "ops/core/define.h"
