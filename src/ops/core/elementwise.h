/* The general model of an element-wise operator: promote, broadcast, compute, and cast to the output. */
#pragma once

#include "ops/core/result.h"
#include "plan/formula.h"

/* The promoted dtype of tensors and scalars, at least one of which is a tensor. With FH_TO_FLOAT in `rule`,
   integers and bools become f32. */
aclnnStatus fh_common_dtype(const fh_call *call, int count, const fh_view *const *inputs, unsigned rule,
                            aclDataType *dtype);

aclnnStatus fh_common_shape(const fh_call *call, int count, const fh_view *const *inputs, fh_shape *shape);

/* Plans the output as the formula of the broadcast inputs, computed in `compute`. */
aclnnStatus fh_elementwise(fh_call *call, fh_formula formula, aclDataType compute, int count,
                           const fh_view *const *inputs, unsigned rule);

/* FH_ELEMENTWISE(call, FH_FORMULA_add, compute, a, b), under the row's rule. */
#define FH_ELEMENTWISE(call, formula, compute, ...)                                                      \
    fh_elementwise(call, formula, compute, sizeof((const fh_view *[]){__VA_ARGS__}) / sizeof(fh_view *), \
                   (const fh_view *[]){__VA_ARGS__}, (call)->op->rule)

/* Plans the output, a result of that dtype and shape, as a copy of `value`, under the row's rule. */
aclnnStatus fh_pass_through(fh_call *call, aclDataType dtype, const fh_shape *shape, const fh_view *value);

/* The planner of MAP rows: the formula of all the tensors and scalars that the call reads, promoted. */
aclnnStatus fh_map_inputs(fh_call *call, fh_formula formula, unsigned rule);
