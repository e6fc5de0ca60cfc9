/* The calling thread's error text, which aclGetRecentErrMsg hands to the client. */
#pragma once

/* Records the message and returns `code`, so that a failure reads `return fh_fail(...)`. */
int fh_fail(int code, const char *format, ...) __attribute__((cold, format(printf, 2, 3)));

/* The text of this thread's latest failure; "" if it has been taken. */
const char *fh_error_text(void);

/* For a failure that the call overcomes: the first, before it, gives what the second needs to take it back.
 */
int fh_last_error(void);
void fh_withdraw_failure(int last_error_before);

/* Returns the status of `call` from the enclosing function unless it is 0. */
#define FH_TRY(call)                           \
    do {                                       \
        int status_ = (call);                  \
        if (__builtin_expect(status_ != 0, 0)) \
            return status_;                    \
    } while (0)
