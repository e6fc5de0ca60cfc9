/* Contexts and their streams. FH_LOCK_RUNTIME guards what changes in them. */
#pragma once

#include "runtime/device/settings.h"
#include "runtime/schedule/scheduler.h"

#include <sys/queue.h>

enum { FH_OPTIONS = ACL_OPT_ENABLE_KERNEL_EARLY_START + 1 };

typedef struct fh_options {
    int64_t value[FH_OPTIONS];
    bool set[FH_OPTIONS];
} fh_options;

typedef struct fh_context fh_context;
typedef struct fh_graph fh_graph;

typedef struct fh_stream {
    fh_queue *queue;
    fh_graph *_Atomic capture; /* that records its work, if any */
    fh_context *context;
    aclrtStream handle;
    unsigned id;
    int branch; /* its number within the capture */
    struct fh_subscriber *subscriber;
    LIST_ENTRY(fh_stream) siblings;
} fh_stream;

struct fh_context {
    aclrtContext handle;
    int device_id; /* the client's number */
    int device;    /* the back end's */
    fh_stream *default_stream;
    fh_options options;
    LIST_HEAD(, fh_stream) streams;
    LIST_ENTRY(fh_context) siblings;
};

/* The context that this thread chose, or NULL. */
fh_context *fh_chosen_context(void);

/* The same, but a thread without one gets device 0's, unless checking. */
aclError fh_current_context(const char *call, fh_context **context);

aclError fh_check_device_id(const char *call, int64_t device_id);

/* Waits for all work. When checking, it also ends every context, as CANN does. */
void fh_reset_all_devices(void);

/* Finds a stream; NULL is the current context's default one. */
aclError fh_find_stream(const char *call, aclrtStream handle, fh_stream **stream);

/* Runs, queues or captures a task. */
aclError fh_submit(fh_stream *stream, const fh_task *task);

aclError fh_stream_wait(const char *call, fh_stream *stream, int32_t timeout);

/* These two need FH_LOCK_RUNTIME. Destroying does not wait. */
aclError fh_stream_create(const char *call, fh_context *context, fh_stream **stream);
void fh_stream_destroy(const char *call, fh_stream *stream);

/* Ends the stream's subscription, if it has one. Needs FH_LOCK_RUNTIME. */
void fh_unsubscribe(fh_stream *stream);
