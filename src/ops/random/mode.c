/* CANN's choice between two sequences of random numbers. Foothill has one sequence, so it only keeps the
   value. */
#include <stdatomic.h>

#include "ops/core/call.h"

static _Atomic int32_t mode;

FH_EXPORT aclnnStatus aclnnSetPytorchRandom(int32_t value)
{
    if (value != 0 && value != 1)
        return fh_fail(ACLNN_ERR_PARAM_INVALID, FH_PARAMETER_ERROR "%s: value is %d; it must be 0 or 1",
                       __func__, value);
    mode = value;
    return ACLNN_SUCCESS;
}

FH_EXPORT int32_t aclnnGetPytorchRandom(void)
{
    return mode;
}
