/* Rows of rows.def, which have the kinds of parameter that no exported operator has yet. */
#include <string.h>

#include "acl/acl.h"
#include "internals.h"
#include "ops/core/declare.h"
#include "ops/core/scalar.h"

/* out = x times the sum of the chosen weights and all the terms. */
static aclnnStatus plan_weigh(fh_call *call, const weigh_arguments *a)
{
    double sum = 0;
    for (int i = 0; i < a->weights.count; i++)
        sum += a->chosen.values[i] ? a->weights.values[i] : 0;
    for (int i = 0; i < a->terms.count; i++)
        sum += fh_scalar_real(&a->terms.members[i]);
    fh_view factor = fh_view_real(sum), *out;
    FH_TRY(fh_result(call, ACL_FLOAT, &a->x->shape, 0, &out));
    FH_MAP(call->plan, mul, ACL_FLOAT, out, a->x, &factor);
    return ACLNN_SUCCESS;
}

#include "ops/core/define.h"

static aclTensor *vector(float *data, int64_t length)
{
    return aclCreateTensor(&length, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &length, 1, data);
}

static aclScalarList *scalars(int count)
{
    const aclScalar *members[2];
    for (int i = 0; i < count; i++)
        members[i] =
            i ? aclCreateScalar(&(float){0.5F}, ACL_FLOAT) : aclCreateScalar(&(int64_t){8}, ACL_INT64);
    return aclCreateScalarList(members, count);
}

static aclnnStatus call(const fh_operator *op, const foothillArgument *arguments)
{
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    FH_TRY(foothillPlan(&op->row, arguments, NULL, &size, &executor));
    return foothillLaunch(NULL, size, executor, NULL);
}

TEST(a_planner_reads_each_kind_of_array_by_name)
{
    float x[] = {1, -2}, out[2] = {0};
    foothillArgument arguments[] = {{vector(x, 2)},
                                    {aclCreateFloatArray((float[]){1, 2, 4}, 3)},
                                    {aclCreateBoolArray((bool[]){true, false, true}, 3)},
                                    {scalars(2)},
                                    {vector(out, 2)}};
    SUCCEEDS(call(&fh_weigh, arguments));
    assert_memory_equal(out, ((float[]){13.5F, -27}), sizeof out);

    arguments[1] = arguments[2];
    assert_int_not_equal(call(&fh_weigh, arguments), 0);
    assert_non_null(strstr(aclGetRecentErrMsg(), "weights"));
}

TEST(a_foreach_row_plans_each_member)
{
    float x[] = {1, 2, 3}, out[3] = {0};
    foothillArgument arguments[] = {
        {aclCreateTensorList((const aclTensor *[]){vector(x, 1), vector(x + 1, 2)}, 2)},
        {scalars(2)},
        {aclCreateTensorList((const aclTensor *[]){vector(out, 1), vector(out + 1, 2)}, 2)}};
    SUCCEEDS(call(&fh_scale, arguments));
    assert_memory_equal(out, ((float[]){8, 1, 1.5F}), sizeof out);

    SUCCEEDS(call(&fh_negate, arguments));
    assert_memory_equal(x, ((float[]){-1, -2, -3}), sizeof x);

    arguments[1].pointer = scalars(1);
    assert_int_equal(call(&fh_scale, arguments), ACLNN_ERR_PARAM_INVALID);
    assert_non_null(strstr(aclGetRecentErrMsg(), "scalars"));
}
