#include "ops/core/call.h"

#include <stdarg.h>
#include <stdio.h>

aclnnStatus fh_reject(const fh_call *call, const char *format, ...)
{
    char message[768];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return fh_fail(ACLNN_ERR_PARAM_INVALID, FH_PARAMETER_ERROR "%s: %s", call->op->row.name, message);
}

aclnnStatus fh_reject_null(const char *operator_name, const char *argument)
{
    return fh_fail(ACLNN_ERR_PARAM_NULLPTR, FH_PARAMETER_ERROR "%s: %s is NULL", operator_name, argument);
}
