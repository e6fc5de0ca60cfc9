/* Turning a sketch into descriptors, and planning it. */
#include "sketch.h"

#include "aclnn/opdev/op_errno.h"

void make_dense(tensor_sketch *tensor)
{
    uint64_t stride = 1;
    for (int d = tensor->shape.rank; d-- > 0; stride *= (uint64_t)tensor->shape.dim[d])
        tensor->stride[d] = (int64_t)stride;
    tensor->offset = 0;
}

double element_count(const shape *of)
{
    double count = 1;
    for (int d = 0; d < of->rank; d++)
        count *= (double)of->dim[d];
    return count;
}

void write_element(void *to, aclDataType dtype, int64_t integer, double real)
{
    float narrow[] = {(float)real, (float)integer};
    double wide[] = {real, (double)integer};
    aclFloat16 half[2];
    const void *value = &integer;
    if (dtype == ACL_FLOAT || dtype == ACL_COMPLEX64) {
        value = narrow;
    } else if (dtype == ACL_DOUBLE || dtype == ACL_COMPLEX128) {
        value = wide;
    } else if (dtype == ACL_BF16) {
        value = (char *)narrow + 2;
    } else if (dtype == ACL_FLOAT16 || dtype == ACL_COMPLEX32) {
        half[0] = half[1] = aclFloatToFloat16(narrow[0]);
        value = half;
    } else if (dtype == ACL_BOOL) {
        integer &= 1;
    }
    memcpy(to, value, aclDataTypeSize(dtype));
}

static const void *unsound_handle(handle_state state)
{
    static const void *destroyed, *of_another_kind;
    if (!destroyed) {
        aclDestroyTensor(destroyed =
                             aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
        of_another_kind = aclCreateBoolArray(NULL, 0);
    }
    return state == ABSENT ? NULL : state == DESTROYED ? destroyed : of_another_kind;
}

static aclTensor *describe(const tensor_sketch *tensor, void *data)
{
    static const int64_t ample = INT32_MAX;
    const shape *view = &tensor->shape;
    bool plain = tensor->format == ACL_FORMAT_ND;
    aclTensor *made =
        aclCreateTensor(view->dim, view->rank, tensor->dtype, tensor->stride, tensor->offset, tensor->format,
                        plain ? &ample : view->dim, plain ? 1 : view->rank, data);
    REQUIRE(made);
    return made;
}

static const void *create_tensors(const argument_sketch *argument, const foothillParameter *parameter,
                                  data_source *data)
{
    const aclTensor *members[MAX_MEMBERS] = {NULL};
    for (int i = 0; i < argument->count; i++) {
        const tensor_sketch *member = &argument->members[i];
        members[i] = member->state != SOUND ? unsound_handle(member->state)
                                            : describe(member, data ? data(member, parameter) : NULL);
    }
    return parameter->kind == FOOTHILL_TENSOR ? (const void *)members[0]
                                              : aclCreateTensorList(members, argument->count);
}

static const void *create_object(const argument_sketch *argument, const foothillParameter *parameter,
                                 data_source *data)
{
    double value[2] = {0};
    if (parameter->kind == FOOTHILL_STRING)
        return argument->state == SOUND ? strdup(argument->text) : NULL;
    if (argument->state != SOUND)
        return unsound_handle(argument->state);
    if (holds_tensors(parameter))
        return argument->inferred && !data ? NULL : create_tensors(argument, parameter, data);
    if (parameter->kind == FOOTHILL_INT_ARRAY)
        return aclCreateIntArray(argument->values, argument->count);
    if (parameter->kind == FOOTHILL_BOOL_ARRAY) {
        bool flags[MAX_VALUES];
        for (int i = 0; i < argument->count; i++)
            flags[i] = argument->values[i] != 0;
        return aclCreateBoolArray(flags, argument->count);
    }
    write_element(value, argument->dtype, argument->values[0], argument->real);
    if (parameter->kind == FOOTHILL_SCALAR)
        return aclCreateScalar(value, argument->dtype);
    const aclScalar *members[MAX_VALUES];
    for (int i = 0; i < argument->count; i++)
        members[i] = aclCreateScalar(value, argument->dtype);
    return aclCreateScalarList(members, argument->count);
}

/* Values are not narrowed to their C types, since foothillPlan takes any. */
void create_arguments(const sketch *call, data_source *data, foothillArgument *arguments)
{
    for (int p = 0; p < call->op->parameterCount; p++) {
        const foothillParameter *parameter = &call->op->parameters[p];
        const argument_sketch *argument = &call->arguments[p];
        if (parameter->kind == FOOTHILL_INTEGER || parameter->kind == FOOTHILL_DTYPE)
            arguments[p].integer = argument->values[0];
        else if (parameter->kind == FOOTHILL_REAL)
            arguments[p].real = argument->real;
        else
            arguments[p].pointer = create_object(argument, parameter, data);
    }
}

void destroy_arguments(const sketch *call, const foothillArgument *arguments)
{
    for (int p = 0; p < call->op->parameterCount; p++) {
        foothillParameterKind kind = call->op->parameters[p].kind;
        if (kind == FOOTHILL_TENSOR)
            aclDestroyTensor(arguments[p].pointer);
        else if (kind == FOOTHILL_TENSOR_LIST)
            aclDestroyTensorList(arguments[p].pointer);
        else if (kind == FOOTHILL_SCALAR)
            aclDestroyScalar(arguments[p].pointer);
        else if (kind == FOOTHILL_SCALAR_LIST)
            aclDestroyScalarList(arguments[p].pointer);
        else if (kind == FOOTHILL_INT_ARRAY)
            aclDestroyIntArray(arguments[p].pointer);
        else if (kind == FOOTHILL_BOOL_ARRAY)
            aclDestroyBoolArray(arguments[p].pointer);
        else if (kind == FOOTHILL_STRING)
            free((void *)arguments[p].pointer);
    }
}

aclnnStatus plan(const foothillOperator *op, const foothillArgument *arguments,
                 const foothillAllocator *allocator, uint64_t *workspace_size, aclOpExecutor **executor)
{
    *workspace_size = UINT64_MAX;
    *executor = NULL;
    aclGetRecentErrMsg();
    aclnnStatus status = explained(foothillPlan(op, arguments, allocator, workspace_size, executor));
    if (status) {
        REQUIRE(status == ACLNN_ERR_PARAM_NULLPTR || status == ACLNN_ERR_PARAM_INVALID ||
                status == ACLNN_ERR_INNER_NULLPTR);
        REQUIRE(*workspace_size == UINT64_MAX && !*executor);
        REQUIRE(strstr(last_message, op->name));
        REQUIRE(!strstr(last_message, "no kernel takes")); /* a dtype that the planner should have refused */
    }
    return status;
}

typedef struct inference {
    sketch *call;
    aclTensor *made[MAX_PARAMETERS];
} inference;

static aclTensor *note_output(void *context, int parameter, aclDataType dtype, const int64_t *dims, int rank)
{
    inference *inferring = context;
    argument_sketch *argument = &inferring->call->arguments[parameter];
    tensor_sketch output = {.dtype = dtype, .format = ACL_FORMAT_ND, .shape.rank = rank};
    REQUIRE(rank >= 0 && rank <= RANK_LIMIT && !inferring->made[parameter]);
    memcpy(output.shape.dim, dims, rank * sizeof *dims);
    make_dense(&output);
    inferring->made[parameter] = describe(&output, NULL);
    const foothillParameter *row = &inferring->call->op->parameters[parameter];
    if (!takes(row, dtype))
        output.dtype = listed_dtype(row, &(chooser){.state = dtype});
    if (argument->inferred)
        argument->members[0] = output;
    return inferring->made[parameter];
}

bool is_accepted(sketch *call)
{
    foothillArgument arguments[MAX_PARAMETERS];
    inference inferring = {call, {NULL}};
    uint64_t workspace_size;
    aclOpExecutor *executor;
    create_arguments(call, NULL, arguments);
    aclnnStatus status =
        plan(call->op, arguments, &(foothillAllocator){note_output, &inferring}, &workspace_size, &executor);
    if (!status)
        aclDestroyAclOpExecutor(executor);
    destroy_arguments(call, arguments);
    for (int p = 0; p < call->op->parameterCount; p++)
        aclDestroyTensor(inferring.made[p]);
    return !status;
}
