/* Each thread's error text and last error code. */
#include "base/error.h"

#include "acl/acl.h"
#include "base/log.h"
#include "base/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_SIZE = 1024 };

/* The client gets a copy, which later failures leave alone. */
typedef struct texts {
    char latest[TEXT_SIZE], taken[TEXT_SIZE];
} texts;

static pthread_key_t texts_key;
static FH_THREAD_LOCAL bool has_text;
static FH_THREAD_LOCAL aclError last_error;

__attribute__((constructor)) static void create_texts_key(void)
{
    pthread_key_create(&texts_key, free);
}

static texts *own_texts(void)
{
    texts *own = pthread_getspecific(texts_key);
    if (!own && (own = calloc(1, sizeof *own)) && pthread_setspecific(texts_key, own) != 0) {
        free(own);
        return NULL;
    }
    return own;
}

/* The operators' codes are 161xxx, 361xxx and 561xxx. */
static bool is_operator_status(int code)
{
    return code / 1000 % 100 == 61;
}

int fh_fail(int code, const char *format, ...)
{
    char text[TEXT_SIZE]; /* an argument may be the previous text */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    texts *own = own_texts();
    if (own)
        memcpy(own->latest, text, strlen(text) + 1);
    has_text = true;
    /* Clients prefer the runtime's last error to the code that an operator returned, so an older one must not
       outlive an operator's failure. */
    last_error = is_operator_status(code) ? ACL_SUCCESS : code;
    fh_log(FH_LOG_ERROR, "%s (error %d)", text, code);
    return code;
}

const char *fh_error_text(void)
{
    if (!has_text)
        return "";
    const texts *own = pthread_getspecific(texts_key);
    return own ? own->latest : "out of host memory";
}

int fh_last_error(void)
{
    return last_error;
}

void fh_withdraw_failure(int last_error_before)
{
    last_error = last_error_before;
    has_text = false;
}

const char *aclGetRecentErrMsg(void)
{
    if (!has_text)
        return NULL;
    const char *text = fh_error_text();
    has_text = false;
    texts *own = pthread_getspecific(texts_key);
    return own ? memcpy(own->taken, text, strlen(text) + 1) : text;
}

static aclError read_last_error(const char *call, aclrtLastErrLevel level, bool clear)
{
    if (level != ACL_RT_THREAD_LEVEL)
        return fh_fail(ACL_ERROR_INVALID_PARAM, "%s: level is %d; it must be ACL_RT_THREAD_LEVEL", call,
                       level);
    aclError code = last_error;
    if (clear)
        last_error = ACL_SUCCESS;
    return code;
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel level)
{
    return read_last_error(__func__, level, false);
}

aclError aclrtGetLastError(aclrtLastErrLevel level)
{
    return read_last_error(__func__, level, true);
}
