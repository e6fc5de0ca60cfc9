/* Casts, copies and fills: a map with nothing in the middle. */
#include <inttypes.h>

#include "ops/core/declare.h"
#include "ops/core/scalar.h"

static aclnnStatus plan_cast(fh_call *call, const aclnnCast_arguments *a)
{
    FH_TRY(fh_require_listed(call, "dtype", a->dtype, fh_result_dtypes(call)));
    return fh_pass_through(call, a->dtype, &a->self->shape, a->self);
}

static aclnnStatus plan_copy(fh_call *call, const aclnnInplaceCopy_arguments *a)
{
    fh_view source = *a->src;
    if (fh_view_count(&source) == 1) /* torch_npu copies [1] into [] */
        source.shape.rank = 0;
    FH_TRY(fh_require_broadcast(call, &source, a->selfRef));
    fh_copy(call->plan, a->selfRef, &source);
    return ACLNN_SUCCESS;
}

static void fill(fh_plan *plan, const fh_view *view, const fh_view *scalar)
{
    fh_view value = fh_scalar_for(scalar, view->dtype);
    fh_copy(plan, view, &value);
}

static aclnnStatus plan_fill(fh_call *call, const aclnnInplaceFillScalar_arguments *a)
{
    fill(call->plan, a->selfRef, a->value);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_fill_constant(fh_call *call, const fh_view *self, int64_t constant)
{
    fh_view value = fh_view_integer(constant);
    fh_copy(call->plan, self, &value);
    return ACLNN_SUCCESS;
}

static fh_view first_element(const fh_view *view)
{
    fh_view first = *view;
    first.shape.rank = 0;
    return first;
}

static aclnnStatus plan_fill_from_tensor(fh_call *call, const aclnnInplaceFillTensor_arguments *a)
{
    const fh_view *value = a->value;
    FH_REQUIRE(call, fh_view_count(value) == 1, "value has shape %s; it must have one element",
               fh_shape_text(&value->shape).text);
    fh_view element = first_element(value);
    fh_copy(call->plan, a->selfRef, &element);
    return ACLNN_SUCCESS;
}

/* In a tall matrix the diagonal starts again every columns + 1 rows. */
static void fill_wrapped_diagonal(fh_plan *plan, const fh_view *matrix, const fh_view *value)
{
    int64_t rows = matrix->shape.dim[0], columns = matrix->shape.dim[1], period = columns + 1;
    fh_view whole = *matrix, rest = fh_view_slice(matrix, 0, rows - rows % period, rows % period, 1);
    whole.shape.dim[0] = rows / period;
    whole.stride[0] = period * matrix->stride[0];
    whole.stride[1] = matrix->stride[0] + matrix->stride[1];
    rest = fh_view_diagonal(&rest, 0);
    fill(plan, &whole, value);
    fill(plan, &rest, value);
}

static aclnnStatus plan_fill_diagonal(fh_call *call, const aclnnInplaceFillDiagonal_arguments *a)
{
    fh_view self = *a->selfRef;
    const fh_shape *shape = &self.shape;
    bool cubic = true;
    for (int d = 1; d < shape->rank; d++)
        cubic &= shape->dim[d] == shape->dim[0];
    FH_REQUIRE(call, shape->rank == 2 || (shape->rank > 2 && cubic),
               "selfRef has shape %s; it must have two dimensions, or more that are all of one size",
               fh_shape_text(shape).text);
    if (a->wrap && shape->dim[0] > shape->dim[1]) {
        fill_wrapped_diagonal(call->plan, &self, a->fillValue);
        return ACLNN_SUCCESS;
    }
    while (self.shape.rank > 1)
        self = fh_view_diagonal(&self, 0);
    fill(call->plan, &self, a->fillValue);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_eye(fh_call *call, const aclnnEye_arguments *a)
{
    fh_shape shape = {2, {a->n, a->m}};
    for (int d = 0; d < 2; d++)
        FH_REQUIRE(call, shape.dim[d] >= 0, "%s is %" PRId64 "; it must not be negative", d ? "m" : "n",
                   shape.dim[d]);
    fh_view *out;
    FH_TRY(fh_result(call, ACL_FLOAT, &shape, FH_ANY_DTYPE, &out));
    fh_view one = fh_view_integer(1), diagonal = fh_view_diagonal(out, 0);
    fh_fill_zero(call->plan, out);
    fh_copy(call->plan, &diagonal, &one);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_one_hot(fh_call *call, const aclnnOneHot_arguments *a)
{
    const fh_view *self = a->self, *values[] = {a->onValue, a->offValue};
    int64_t classes = a->numClasses, axis = a->axis;
    int rank = self->shape.rank;
    FH_TRY(fh_require_rank(call, self, 0, FH_MAX_RANK - 1));
    FH_REQUIRE(call, classes >= 0, "numClasses is %" PRId64 "; it must not be negative", classes);
    FH_REQUIRE(call, axis >= -1 && axis <= rank, "axis is %" PRId64 "; it must be from -1 to %d", axis, rank);
    for (int i = 0; i < 2; i++)
        FH_REQUIRE(call, fh_view_count(values[i]) > 0, "%s is empty; it must have an element",
                   values[i]->name);
    aclDataType compute;
    FH_TRY(fh_common_dtype(call, 2, values, 0, &compute));

    int dim = axis < 0 ? rank : (int)axis;
    fh_view labels = fh_view_unsqueeze(self, dim), positions = fh_view_index(&(fh_shape){1, {classes}});
    while (positions.shape.rank < rank + 1 - dim)
        positions = fh_view_unsqueeze(&positions, 1);
    fh_view on = first_element(values[0]), off = first_element(values[1]);
    return FH_ELEMENTWISE(call, FH_FORMULA_one_hot, compute, &labels, &positions, &on, &off);
}

#include "ops/core/define.h"
