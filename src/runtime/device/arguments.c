/* Ending handles, and the message for one that was not found. */
#include "runtime/device/arguments.h"

#include "runtime/device/checker.h"

void fh_end_handle(const char *call, fh_handle_kind kind, const void *handle)
{
    fh_handle_free(kind, handle);
    fh_check_handle_ended(handle, call);
}

void fh_explain_handle(const char *call, fh_handle_kind kind, const void *handle, aclError code)
{
    const char *type = fh_handle_type_name(kind);
    if (handle)
        fh_fail(code, "%s: %p is not a live %s; it was destroyed, or never created", call, handle, type);
    else
        fh_fail(code, "%s: the %s is NULL", call, type);
    fh_check_stale_handle(handle);
}
