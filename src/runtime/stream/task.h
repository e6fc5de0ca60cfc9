/* A task: one piece of work on a stream. */
#pragma once

#include "acl/acl_rt.h"
#include "plan/plan.h"

typedef enum fh_task_kind { FH_TASK_PLAN, FH_TASK_COPY, FH_TASK_FILL, FH_TASK_HOST } fh_task_kind;

/* `height` rows of `width` bytes, neither 0. A copy's ranges may overlap; a fill has no `from`. */
typedef struct fh_transfer {
    char *to;
    const char *from;
    size_t width, height, to_pitch, from_pitch;
    int value;
} fh_transfer;

typedef struct fh_host_call {
    aclrtHostFunc function;
    void *argument;
    uint64_t thread;
    bool on_subscriber; /* it is `thread` that runs it, in aclrtProcessReport */
    bool blocks;        /* later work waits for the subscriber */
} fh_host_call;

typedef struct fh_task {
    fh_task_kind kind;
    const char *name; /* of the operator or the call; a static string */
    union {
        struct {
            fh_plan *plan; /* bound, but for its staging memory */
            char *label;   /* for the trace, from fh_trace_label; NULL if there is no trace */
        };
        fh_transfer transfer;
        fh_host_call host;
    };
} fh_task;

/* A copy that owns its plan and label, for work that outlives the call. Each clone is released once. */
aclError fh_task_clone(fh_task *copy, const fh_task *task);
void fh_task_release(fh_task *task);

/* Visits each non-empty piece of the client's memory that the task touches, a step's inputs before its
   outputs, until a visit fails. `step` is NULL for a transfer, whose views are of bytes. */
typedef aclError fh_view_visitor(void *context, const fh_step *step, const fh_view *view, bool written);
aclError fh_task_visit(const fh_task *task, fh_view_visitor *visit, void *context);

/* Runs a host task, or hands it to its subscriber. A queue's worker calls it. */
aclError fh_host_call_run(const fh_host_call *call);
