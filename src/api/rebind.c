/* Giving an executor's tensors new addresses. As in CANN, the descriptor that is passed decides what is
   rebound; the index matters only if phase 1 did not see that descriptor. */
#include "api/executor.h"
#include "base/handle.h"
#include "runtime/device/checker.h"
#include "tensor/descriptors.h"

typedef enum direction { INPUTS = 1, OUTPUTS = 2, BOTH = INPUTS | OUTPUTS } direction;

/* The operand that an index means, counting inputs before outputs; -1 if there is none. With `member` at 0 or
   more, a list counts as one and that member of it is meant. */
static int find_by_index(const fh_operands *operands, direction among, size_t index, int64_t member)
{
    for (direction side = INPUTS; side <= OUTPUTS; side++)
        for (int i = 0; among & side && i < operands->count; i++) {
            const fh_source *source = &operands->source[i];
            bool continues_list = member >= 0 && i > 0 && source[-1].parameter == source->parameter;
            if (!(source->flags & (side == INPUTS ? FOOTHILL_READ : FOOTHILL_WRITTEN)) || continues_list ||
                index-- > 0)
                continue;
            int64_t meant = i + FH_MAX(member, 0);
            return meant < operands->count && operands->source[meant].parameter == source->parameter
                       ? (int)meant
                       : -1;
        }
    return -1;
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
    for (int i = 0; i < operands->count; i++)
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
        operands->source[i].handle = handle;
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
