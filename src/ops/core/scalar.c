#include "ops/core/scalar.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "math/cast/cast.h"

#define VALUE(type, index)                                                             \
    ({                                                                                 \
        type value_;                                                                   \
        memcpy(&value_, scalar->value.bytes + (index) * sizeof value_, sizeof value_); \
        value_;                                                                        \
    })

static double float_part(const fh_view *scalar, int part)
{
    switch (fh_real_of(scalar->dtype)) {
    case ACL_FLOAT16:
        return f32_from_f16(VALUE(fh_f16, part));
    case ACL_BF16:
        return f32_from_bf16(VALUE(fh_bf16, part));
    case ACL_FLOAT:
        return VALUE(float, part);
    default:
        return VALUE(double, part);
    }
}

int64_t fh_scalar_integer(const fh_view *scalar)
{
#define CASE(dtype, unused) \
    case FH_DTYPE_##dtype:  \
        return (int64_t)FH_READ(dtype, VALUE(fh_##dtype, 0));
    switch ((int)scalar->dtype) {
        EACH_BOOL(CASE, )
        EACH_INTEGER(CASE, )
    default:
        break;
    }
    typedef double T;
    T x = float_part(scalar, 0);
    return FH_SATURATE(x, i64, INT64_MIN, INT64_MAX, 0x1p63);
}

double fh_scalar_real(const fh_view *scalar)
{
    if (fh_dtype_kind(scalar->dtype) >= FH_KIND_FLOAT)
        return float_part(scalar, 0);
    return scalar->dtype == ACL_UINT64 ? (double)VALUE(uint64_t, 0) : (double)fh_scalar_integer(scalar);
}

double fh_scalar_imaginary(const fh_view *scalar)
{
    return fh_dtype_in(scalar->dtype, FH_COMPLEXES) ? float_part(scalar, 1) : 0;
}

bool fh_scalar_truth(const fh_view *scalar)
{
    return !(fabs(fh_scalar_real(scalar)) < FLT_EPSILON && fabs(fh_scalar_imaginary(scalar)) < FLT_EPSILON);
}

bool fh_scalar_narrow(const fh_view *scalar, aclDataType half, fh_view *narrowed)
{
    double value = fh_scalar_real(scalar);
    uint16_t bits = half == ACL_BF16 ? f32_to_bf16((float)value) : f32_to_f16((float)value);
    *narrowed = fh_view_scalar(half, (fh_value){0});
    memcpy(narrowed->value.bytes, &bits, sizeof bits);
    return fh_scalar_real(narrowed) == value;
}
