/* The checks of arguments that planners share. Each returns 161002, with a message, if it fails. */
#pragma once

#include "ops/core/call.h"

/* Wraps `dim`, the value of the named argument, into [0, rank); rank 0 counts as 1. */
aclnnStatus fh_dim(const fh_call *call, const char *name, int64_t dim, int rank, int *wrapped);

/* The dimensions in an array as a bit mask; 0 if it is empty or left out. Repeats are refused. */
aclnnStatus fh_dim_set(const fh_call *call, fh_ints dims, int rank, unsigned *mask);

/* The same for a reduction, where none means all. */
enum { FH_ALL_DIMS = (1U << FH_MAX_RANK) - 1 };
aclnnStatus fh_reduced_dims(const fh_call *call, fh_ints dims, int rank, unsigned *mask);

aclnnStatus fh_shape_argument(const fh_call *call, fh_ints sizes, fh_shape *shape);
aclnnStatus fh_require_length(const fh_call *call, fh_ints array, int64_t length);

/* The named argument, a dtype, must be one of those listed. */
aclnnStatus fh_require_listed(const fh_call *call, const char *name, aclDataType dtype, fh_dtypes listed);

aclnnStatus fh_require_rank(const fh_call *call, const fh_view *view, int least, int most);
aclnnStatus fh_require_dtype(const fh_call *call, const fh_view *view, aclDataType dtype);

/* Passes an optional argument that was left out. */
aclnnStatus fh_require_shape(const fh_call *call, const fh_view *view, const fh_shape *shape);

/* Refuses a `view` that does not broadcast to the shape of `target`. */
aclnnStatus fh_require_broadcast(const fh_call *call, const fh_view *view, const fh_view *target);

/* Refuses an optional tensor, if it was given, as not implemented. */
aclnnStatus fh_require_absent(const fh_call *call, const fh_view *option);

/* Each value of a cubeMathType permits less precision, and none is taken up. */
aclnnStatus fh_require_cube_math(const fh_call *call, int64_t type);

/* a * b, or -1, which no shape accepts, if either is negative or the product overflows. */
static inline int64_t fh_size_product(int64_t a, int64_t b)
{
    int64_t product;
    return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? -1 : product;
}
