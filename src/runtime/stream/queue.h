/* The queue and event functions of the CPU back end; runtime/device/backend.h describes them. */
#pragma once

#include "runtime/device/backend.h"

aclError fh_cpu_queue_create(int device, unsigned id, void **handle);
void fh_cpu_queue_destroy(void *handle);
aclError fh_cpu_submit(void *handle, const fh_task *task);
aclError fh_cpu_queue_wait(void *handle, int32_t timeout);
aclError fh_cpu_device_wait(int device, int32_t timeout);
uint64_t fh_cpu_submitted(void);
uint64_t fh_cpu_finished(void);

aclError fh_cpu_event_create(int device, bool timed, void **handle);
void fh_cpu_event_destroy(void *handle);
aclError fh_cpu_event_record(void *event_handle, void *queue_handle);
aclError fh_cpu_queue_wait_event(void *queue_handle, void *event_handle);
aclError fh_cpu_event_wait(void *handle, int32_t timeout);
aclError fh_cpu_event_elapsed(void *start, void *end, float *milliseconds);

/* When an event was reached, on fh_now's clock. */
int64_t fh_cpu_event_time(const void *handle);

/* Another back end may put a queue in front of its own, to hold the work that waits for a host function. */
typedef struct fh_delegate {
    aclError (*run)(struct fh_delegate *self, const fh_task *task); /* it may leave the task running */
    aclError (*settle)(struct fh_delegate *self);                   /* waits for what was left running */
    _Atomic bool in_use;                                            /* cleared when the queue is gone */
} fh_delegate;

void fh_cpu_queue_delegate(void *handle, fh_delegate *delegate);
bool fh_cpu_queue_empty(const void *handle);

/* Waits for all queued work, and leaves its failures for a synchronise to return. */
void fh_cpu_drain(void);

/* Runs a task on the calling thread, and traces it on `track`. */
aclError fh_cpu_run_task(unsigned track, const fh_task *task);
