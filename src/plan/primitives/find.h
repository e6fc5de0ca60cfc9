/* find: whether a predicate holds at any position. It stops at the first that it meets.

   The step's views are the output, one bool, then the inputs, which have one shape and are sorted by the
   first one's strides and merged. */
#pragma once

#include "plan/primitives/map.h"

typedef struct fh_find_params {
    bool invert;
    const char
        *failure; /* a literal; if not NULL, a find fails the step with "<first input's name> <failure>" */
    fh_program predicate;
} fh_find_params;

/* Plans out = any(formula(inputs)) != invert. The inputs are broadcast to the shape of the first. */
void fh_find(fh_plan *plan, int formula, aclDataType compute, bool invert, const fh_view *out, int count,
             const fh_view *const *inputs);

/* Plans a check of the data: if the predicate holds anywhere, the plan stops there with an error. */
void fh_fail_if(fh_plan *plan, int formula, aclDataType compute, int count, const fh_view *const *inputs,
                const char *failure);

/* The same check, that integers lie from `least` to `greatest`. */
void fh_fail_unless_within(fh_plan *plan, const fh_view *values, const fh_view *least, int64_t greatest,
                           const char *failure);
