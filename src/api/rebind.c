/* Giving an executor's tensors new addresses. As in CANN, the descriptor that is passed decides what is
   rebound; the index matters only if phase 1 did not see that descriptor. */
#include "api/executor.h"
#include "base/handle.h"
#include "runtime/device/checker.h"
#include "tensor/descriptors.h"

#include <stdlib.h>

typedef enum direction { INPUTS = 1, OUTPUTS = 2, BOTH = INPUTS | OUTPUTS } direction;

/* The slot after the last of a parameter's, which are adjacent. */
static int end_of_parameter(const fh_operands *operands, int slot)
{
    int end = operands->count, parameter = operands->source[slot].parameter;
    while (end - slot > 1) {
        int middle = (slot + end) / 2;
        *(operands->source[middle].parameter == parameter ? &slot : &end) = middle;
    }
    return end;
}

/* The operand that an index means, counting inputs before outputs; -1 if there is none. With `member` at 0 or
   more, a list counts as one and that member of it is meant. */
static int find_by_index(const fh_operands *operands, direction among, size_t index, int64_t member)
{
    for (direction side = INPUTS; side <= OUTPUTS; side++)
        for (int i = 0, end = 0; among & side && i < operands->count; i = end) {
            end = end_of_parameter(operands, i);
            if (!(operands->source[i].flags & (side == INPUTS ? FOOTHILL_READ : FOOTHILL_WRITTEN)))
                continue;
            size_t counted = member >= 0 ? 1 : end - i;
            if (index < counted)
                return member < end - i ? i + (int)(member >= 0 ? member : (int64_t)index) : -1;
            index -= counted;
        }
    return -1;
}

/* So that rebinding each member of a list is not quadratic, `by_handle` chains the operands by their
   descriptors: it has the next slot for each slot, and then the first slot of each chain. */
static int *chain_of(const fh_executor *executor, const aclTensor *handle)
{
    int count = executor->operands.count;
    return &executor->by_handle[count + ((uintptr_t)handle * 0x9E3779B97F4A7C15 >> 32) % count];
}

static void join_chain(fh_executor *executor, int slot)
{
    int *first = chain_of(executor, executor->operands.source[slot].handle);
    executor->by_handle[slot] = *first;
    *first = slot;
}

/* Without them, for few operands or for want of memory, all operands are one chain. */
static void make_chains(fh_executor *executor)
{
    int count = executor->operands.count;
    if (count <= FH_USUAL_OPERANDS || executor->by_handle ||
        !(executor->by_handle = malloc(2 * sizeof(int) * count)))
        return;
    for (int i = 0; i < count; i++)
        executor->by_handle[count + i] = count;
    for (int i = 0; i < count; i++)
        join_chain(executor, i);
}

static void replace_descriptor(fh_executor *executor, int slot, const aclTensor *handle)
{
    fh_source *source = &executor->operands.source[slot];
    int *link = executor->by_handle ? chain_of(executor, source->handle) : NULL;
    source->handle = handle;
    if (!link)
        return;
    while (*link != slot)
        link = &executor->by_handle[*link];
    *link = executor->by_handle[slot];
    join_chain(executor, slot);
}

static aclnnStatus reject_missing(const char *name, const char *argument, const void *handle)
{
    fh_fail(ACLNN_ERR_INNER_NULLPTR, "%s: %s is NULL or no longer exists", name, argument);
    fh_check_stale_handle(handle);
    return ACLNN_ERR_INNER_NULLPTR;
}

static aclnnStatus rebind(const char *name, aclOpExecutor *executor_handle, direction among, size_t index,
                          int64_t member, const aclTensor *handle, void *address)
{
    fh_executor *executor = fh_handle_get(FH_HANDLE_EXECUTOR, executor_handle);
    fh_tensor *tensor = fh_handle_get(FH_HANDLE_TENSOR, handle);
    if (!executor || !tensor)
        return executor ? reject_missing(name, "tensor", handle)
                        : reject_missing(name, "executor", executor_handle);
    fh_operands *operands = &executor->operands;
    bool known = false;
    make_chains(executor);
    const int *next = executor->by_handle;
    for (int i = next ? *chain_of(executor, handle) : 0; i < operands->count; i = next ? next[i] : i + 1)
        if (operands->source[i].handle == handle) {
            operands->view[i].data = address;
            known = true;
        }
    if (!known) {
        int i = find_by_index(operands, among, index, member);
        if (i < 0)
            return fh_fail(ACLNN_ERR_PARAM_INVALID,
                           FH_PARAMETER_ERROR "%s: index is %zu, but %s has no such tensor", name, index,
                           executor->plan.name);
        replace_descriptor(executor, i, handle);
        operands->view[i].data = address;
    }
    tensor->data = address;
    return ACLNN_SUCCESS;
}

static aclnnStatus rebind_member(const char *name, aclOpExecutor *executor, direction among, size_t index,
                                 size_t member, const aclTensorList *handle, void *address)
{
    const fh_array *list = fh_handle_get(FH_HANDLE_TENSOR_LIST, handle);
    if (!list)
        return reject_missing(name, "tensors", handle);
    if (member >= list->count)
        return fh_fail(ACLNN_ERR_PARAM_INVALID,
                       FH_PARAMETER_ERROR "%s: relativeIndex is %zu; the list has %zu members", name, member,
                       (size_t)list->count);
    return rebind(name, executor, among, index, (int64_t)member,
                  ((const aclTensor *const *)list->items)[member], address);
}

#define SETTERS(prefix, side, among)                                                                       \
    FH_EXPORT aclnnStatus prefix##Set##side##TensorAddr(aclOpExecutor *executor, size_t index,             \
                                                        aclTensor *tensor, void *addr)                     \
    {                                                                                                      \
        return rebind(__func__, executor, among, index, -1, tensor, addr);                                 \
    }                                                                                                      \
    FH_EXPORT aclnnStatus prefix##SetDynamic##side##TensorAddr(                                            \
        aclOpExecutor *executor, size_t irIndex, size_t relativeIndex, aclTensorList *tensors, void *addr) \
    {                                                                                                      \
        return rebind_member(__func__, executor, among, irIndex, relativeIndex, tensors, addr);            \
    }

SETTERS(acl, Input, INPUTS)
SETTERS(acl, Output, OUTPUTS)
SETTERS(acl, , BOTH)
SETTERS(Acl, Input, INPUTS)
SETTERS(Acl, Output, OUTPUTS)
SETTERS(Acl, , BOTH)
