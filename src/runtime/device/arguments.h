/* The argument checks and failures that most runtime calls share. */
#pragma once

#include "acl/acl_rt.h"
#include "base/error.h"
#include "base/handle.h"

/* Returns from a public call if a required pointer is NULL. */
#define FH_NOT_NULL(pointer)                             \
    do {                                                 \
        if (!(pointer))                                  \
            return fh_null_argument(__func__, #pointer); \
    } while (0)

/* These return their code themselves, so that analysers can see that it is not 0. */
static inline aclError fh_null_argument(const char *call, const char *argument)
{
    fh_fail(ACL_ERROR_INVALID_PARAM, "%s: %s is NULL", call, argument);
    return ACL_ERROR_INVALID_PARAM;
}

static inline aclError fh_out_of_host_memory(const char *call)
{
    fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%s: out of host memory", call);
    return ACL_ERROR_RT_MEMORY_ALLOCATION;
}

static inline aclError fh_check_timeout(const char *call, int32_t timeout)
{
    if (timeout >= -1)
        return ACL_SUCCESS;
    return fh_fail(ACL_ERROR_RT_PARAM_INVALID,
                   "%s: timeout is %d; it must be in milliseconds, or -1 for none", call, timeout);
}

/* Frees a handle that the client has had. */
void fh_end_handle(const char *call, fh_handle_kind kind, const void *handle);

/* Records why a handle was not found: it is NULL, destroyed or no handle of that kind. */
void fh_explain_handle(const char *call, fh_handle_kind kind, const void *handle, aclError code);

static inline aclError fh_bad_handle(const char *call, fh_handle_kind kind, const void *handle)
{
    aclError code = ACL_ERROR_RT_INVALID_HANDLE;
    if (!handle)
        code = ACL_ERROR_INVALID_PARAM;
    else if (kind == FH_HANDLE_STREAM)
        code = ACL_ERROR_RT_STREAM_CONTEXT;
    else if (kind == FH_HANDLE_CONTEXT)
        code = ACL_ERROR_RT_CONTEXT_NULL;
    fh_explain_handle(call, kind, handle, code);
    return code;
}

/* Declares `name` as the object behind a handle, or returns from the enclosing function. */
#define FH_FIND(type, name, call, kind, handle) \
    type *name = fh_handle_get(kind, handle);   \
    if (!(name))                                \
    return fh_bad_handle(call, kind, handle)
