/* Reading a scalar's view on the host. A complex scalar gives its real part. */
#pragma once

#include "tensor/view.h"

double fh_scalar_real(const fh_view *scalar);
double fh_scalar_imaginary(const fh_view *scalar);

/* Floats truncate and saturate, and NaN gives 0; u64 wraps round. */
int64_t fh_scalar_integer(const fh_view *scalar);

/* As CANN has it: a float counts as true only from FLT_EPSILON up. */
bool fh_scalar_truth(const fh_view *scalar);

/* The scalar to fill a tensor of that dtype with. */
static inline fh_view fh_scalar_for(const fh_view *scalar, aclDataType dtype)
{
    return dtype == ACL_BOOL ? fh_view_integer(fh_scalar_truth(scalar)) : *scalar;
}

/* The same real number as a scalar of dtype f16 or bf16. False if that would round it. */
bool fh_scalar_narrow(const fh_view *scalar, aclDataType half, fh_view *narrowed);

static inline bool fh_scalar_is(const fh_view *scalar, double value)
{
    return fh_scalar_real(scalar) == value && fh_scalar_imaginary(scalar) == 0;
}
