/* Changes to a call that was accepted: other layouts of the same tensors, and hostile values. */
#include "sketch.h"

/* Any mix of transposed, padded, stepped, reversed, expanded and offset. */
static void scatter(tensor_sketch *tensor, bool written, chooser *from)
{
    int rank = tensor->shape.rank, order[MAX_DIMS] = {0};
    bool transposed = one_in(from, 2);
    for (int d = 0; d < rank; d++) {
        int place = transposed ? choose(from, d + 1) : d;
        order[d] = order[place];
        order[place] = d;
    }
    uint64_t length = 1, offset = choose(from, 4);
    for (int i = rank; i-- > 0;) {
        int d = order[i], kind = choose(from, 4 + 2 * rank);
        uint64_t size = tensor->shape.dim[d], stride = kind == 1   ? 2 * length
                                                       : kind == 2 ? length + 3
                                                                   : length;
        if (kind == 4 && !written) {
            tensor->stride[d] = 0;
            continue;
        }
        length = stride * size;
        offset += kind == 3 ? length - stride : 0;
        tensor->stride[d] = (int64_t)(kind == 3 ? -stride : stride);
    }
    tensor->offset = (int64_t)offset;
}

#define FOR_EACH_TENSOR(tensor, p, call)                                         \
    for (int p = 0; p < (call)->op->parameterCount; p++)                         \
        for (tensor_sketch *tensor = (call)->arguments[p].members;               \
             holds_tensors(&(call)->op->parameters[p]) &&                        \
             tensor < (call)->arguments[p].members + (call)->arguments[p].count; \
             tensor++)

void scatter_layouts(sketch *call, chooser *from)
{
    FOR_EACH_TENSOR (tensor, p, call) {
        if (one_in(from, 2))
            scatter(tensor, call->op->parameters[p].flags & FOOTHILL_WRITTEN, from);
        tensor->placement = one_in(from, 4) ? ON_DEVICE : ON_HOST;
    }
}

/* Replaces a size wherever it occurs, so that the arguments may still agree with each other. */
static void replace_size(sketch *call, int64_t old, int64_t new)
{
    FOR_EACH_TENSOR (tensor, p, call) {
        for (int d = 0; d < tensor->shape.rank; d++)
            tensor->shape.dim[d] = tensor->shape.dim[d] == old ? new : tensor->shape.dim[d];
        make_dense(tensor);
    }
    for (int p = 0; old > 2 && p < call->op->parameterCount; p++)
        for (int64_t *value = call->arguments[p].values; value < call->arguments[p].values + MAX_VALUES;
             value++)
            *value = *value == old ? new : *value;
}

static void change_rank(tensor_sketch *tensor, chooser *from)
{
    shape old = tensor->shape;
    int rank = tensor->shape.rank = choose(from, MAX_DIMS + 1), size = 1 + choose(from, 2);
    for (int d = 0; d < rank; d++)
        tensor->shape.dim[d] = d + old.rank >= rank ? old.dim[d + old.rank - rank] : size;
    make_dense(tensor);
}

static aclDataType wild_dtype(chooser *from)
{
    return one_in(from, 8) ? (aclDataType)wild_integer(from) : choose(from, ACL_FLOAT4_E1M2 + 3) - 1;
}

/* Returns whether the outputs may need inferring again. */
static bool distort_tensor(sketch *call, const foothillParameter *parameter, tensor_sketch *tensor,
                           chooser *from)
{
    int kind = choose(from, 20), d = choose(from, tensor->shape.rank);
    switch (kind) {
    case 0:
        scatter(tensor, false, from);
        return false;
    case 1:
        tensor->stride[d] = wild_integer(from);
        return false;
    case 2:
        tensor->offset = wild_integer(from);
        return false;
    case 3:
        tensor->format = one_in(from, 2) ? (aclFormat)wild_integer(from) : choose(from, 56);
        return false;
    case 4:
        tensor->placement = CHOOSE(from, placement, NOWHERE, TOO_SMALL, FREED, MISALIGNED);
        return false;
    case 5:
    case 6:
    case 7:
        tensor->placement = SHARED;
        tensor->other = choose(from, 4);
        tensor->shift = CHOOSE(from, int, 0, 0, 1, 2, 7);
        return false;
    case 8:
        tensor->dtype = one_in(from, 3) ? wild_dtype(from) : listed_dtype(parameter, from);
        return true;
    case 9:
        tensor->shape.dim[d] = wild_integer(from);
        make_dense(tensor);
        return true;
    case 10:
    case 11:
        replace_size(call, tensor->shape.dim[d], kind == 10 ? wild_integer(from) : choose(from, 2));
        return true;
    case 12:
        change_rank(tensor, from);
        return true;
    case 13:
        tensor->state = choose(from, OF_ANOTHER_KIND + 1);
        return false;
    default:
        tensor->content = CHOOSE(from, content, ONE_WILD, ALL_WILD, ANY_BITS);
        return false;
    }
}

static void distort_value(const foothillParameter *parameter, argument_sketch *argument, chooser *from)
{
    if (parameter->kind == FOOTHILL_STRING) {
        argument->text[choose(from, (int)strnlen(argument->text, sizeof argument->text - 2) + 1)] =
            one_in(from, 2) ? (char)choose(from, 256)
                            : CHOOSE(from, char, 'a', 'b', 'Z', '.', ',', '-', '>', 0);
    } else if (parameter->kind == FOOTHILL_DTYPE) {
        argument->values[0] = wild_dtype(from);
    } else if (parameter->kind == FOOTHILL_INT_ARRAY || parameter->kind == FOOTHILL_BOOL_ARRAY) {
        int kind = choose(from, 6), chosen = choose(from, argument->count);
        int64_t value = wild_integer(from);
        if (kind == 5)
            argument->count = choose(from, MAX_VALUES + 1);
        for (int i = 0; i < argument->count && kind != 5; i++)
            argument->values[i] = i == chosen || kind == 4 ? value : argument->values[i];
    } else {
        argument->values[0] = parameter->kind == FOOTHILL_REAL ? 0 : wild_integer(from);
        argument->real = parameter->kind == FOOTHILL_INTEGER ? 0 : wild_real(from);
        if (parameter->kind == FOOTHILL_SCALAR && one_in(from, 3))
            argument->dtype = wild_dtype(from);
    }
}

/* Returns whether an input's value, shape or dtype has changed. */
static bool distort_argument(sketch *call, chooser *from)
{
    int p = choose(from, call->op->parameterCount);
    const foothillParameter *parameter = &call->op->parameters[p];
    argument_sketch *argument = &call->arguments[p];
    bool infer = true;
    if (one_in(from, 24)) {
        argument->state = choose(from, OF_ANOTHER_KIND + 1);
    } else if (!holds_tensors(parameter)) {
        distort_value(parameter, argument, from);
    } else if (parameter->kind == FOOTHILL_TENSOR_LIST && one_in(from, 6)) {
        int count = choose(from, MAX_MEMBERS + 1);
        for (; argument->count < count; argument->count++)
            argument->members[argument->count] = argument->members[0];
        argument->count = count;
    } else {
        infer = distort_tensor(call, parameter, &argument->members[choose(from, argument->count)], from);
    }
    return infer && !argument->inferred;
}

void distort_call(sketch *call, chooser *from)
{
    if (distort_argument(call, from) && !one_in(from, 4))
        is_accepted(call);
}

void drift_call(sketch *call, chooser *from)
{
    static argument_sketch accepted[MAX_PARAMETERS];
    size_t size = call->op->parameterCount * sizeof *accepted;
    for (int steps = (1 + choose(from, 4)) * call->op->parameterCount; steps > 0; steps--) {
        memcpy(accepted, call->arguments, size);
        if (!distort_argument(call, from) || !is_accepted(call))
            memcpy(call->arguments, accepted, size);
    }
}
