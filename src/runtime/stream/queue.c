/* Streams and events on the CPU. A task runs inside the call that submits it if its queue is empty. Only a
   host function, or a wait for one, makes a queue fill; a worker thread then empties it.

   Each queued entry has a ticket from one rising count, and stays at the head of its queue until it is done.
   FH_LOCK_QUEUES guards all but the fields marked atomic. */
#include "runtime/stream/queue.h"

#include "base/error.h"
#include "base/thread.h"
#include "runtime/device/arguments.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { QUEUE_DEPTH = 1 << 15, STALL_MS = 1000, WORKER_PATIENCE_MS = 200, FAILURE_TEXT_SIZE = 512 };

typedef struct cpu_queue cpu_queue;

/* The entries up to `ticket` in one queue, or in all if it is NULL. The queue is only compared, never
   followed: it may be gone. */
typedef struct point {
    const cpu_queue *queue;
    uint64_t ticket;
} point;

typedef struct cpu_event {
    point record;
    int64_t time;
    int references;
} cpu_event;

typedef struct entry {
    enum { RUN, RECORD, AWAIT, NOTHING } action;
    uint64_t ticket;
    union {
        fh_task task;
        cpu_event *event;
        point awaited;
    };
    STAILQ_ENTRY(entry) next;
} entry;

struct cpu_queue {
    pthread_mutex_t turn; /* held while a task runs, by a submitter or the worker */
    _Atomic size_t length;
    _Atomic aclError failure;
    unsigned id;
    fh_delegate *delegate;
    bool has_worker, head_started, destroyed;
    STAILQ_HEAD(, entry) entries;
    LIST_ENTRY(cpu_queue) in_all, in_busy;
    char failure_text[FAILURE_TEXT_SIZE];
};

static LIST_HEAD(, cpu_queue) all_queues, busy_queues;
static _Atomic uint64_t last_ticket;
static _Atomic size_t busy_count, failure_count;
static FH_THREAD_LOCAL bool is_worker;

static void *work(void *handle);

/* Failures */

static void note_failure(cpu_queue *queue, aclError status, const char *text)
{
    if (!status || queue->failure)
        return;
    snprintf(queue->failure_text, sizeof queue->failure_text, "%s", text);
    queue->failure = status;
    failure_count++;
}

/* Returns and forgets a failure of that queue, or of any if it is NULL. */
static aclError take_failure(const cpu_queue *wanted)
{
    for (cpu_queue *queue = LIST_FIRST(&all_queues); queue && failure_count;
         queue = LIST_NEXT(queue, in_all)) {
        if (queue->failure && (!wanted || queue == wanted)) {
            failure_count--;
            return fh_fail(atomic_exchange(&queue->failure, 0), "on stream %u: %s", queue->id,
                           queue->failure_text);
        }
    }
    return ACL_SUCCESS;
}

/* Entries and the worker */

static void drop_reference(cpu_event *event)
{
    if (--event->references == 0)
        free(event);
}

static void remove_head(cpu_queue *queue)
{
    entry *head = STAILQ_FIRST(&queue->entries);
    if (head->action == RUN)
        fh_task_release(&head->task);
    if (head->action == RECORD) {
        if (head->event->record.ticket == head->ticket)
            head->event->time = fh_now();
        drop_reference(head->event);
    }
    STAILQ_REMOVE_HEAD(&queue->entries, next);
    free(head);
    queue->head_started = false;
    if (--queue->length == 0) {
        LIST_REMOVE(queue, in_busy);
        busy_count--;
    }
    fh_wake(FH_LOCK_QUEUES);
}

static aclError start_worker(cpu_queue *queue)
{
    pthread_t worker;
    if (queue->has_worker)
        return ACL_SUCCESS;
    /* Detached from the start: after pthread_detach, LeakSanitizer mistakes later threads for this one. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_create(&worker, &attributes, work, queue);
    pthread_attr_destroy(&attributes);
    if (error)
        return fh_fail(ACL_ERROR_RT_NO_STREAM_RESOURCE, "cannot start a thread for stream %u", queue->id);
    queue->has_worker = true;
    return ACL_SUCCESS;
}

static bool reached(point goal)
{
    for (cpu_queue *queue = LIST_FIRST(&busy_queues); queue; queue = LIST_NEXT(queue, in_busy)) {
        if ((!goal.queue || queue == goal.queue) && STAILQ_FIRST(&queue->entries)->ticket <= goal.ticket) {
            start_worker(queue); /* it has one already, except after a fork */
            return false;
        }
    }
    return true;
}

static inline aclError run_task(const cpu_queue *queue, const fh_task *task)
{
    return queue->delegate ? queue->delegate->run(queue->delegate, task) : fh_cpu_run_task(queue->id, task);
}

static void settle(cpu_queue *queue)
{
    fh_unlock(FH_LOCK_QUEUES);
    aclError status = queue->delegate->settle(queue->delegate);
    fh_lock(FH_LOCK_QUEUES);
    note_failure(queue, status, fh_error_text());
}

static void run_head(cpu_queue *queue, const fh_task *task)
{
    queue->head_started = true;
    fh_unlock(FH_LOCK_QUEUES);
    /* A host function may wait for a submitter, which must not find itself waiting for the turn. */
    pthread_mutex_lock(&queue->turn);
    if (task->kind == FH_TASK_HOST)
        pthread_mutex_unlock(&queue->turn);
    aclError status = run_task(queue, task);
    if (task->kind != FH_TASK_HOST)
        pthread_mutex_unlock(&queue->turn);
    fh_lock(FH_LOCK_QUEUES);
    note_failure(queue, status, fh_error_text());
}

static void free_queue(cpu_queue *queue)
{
    while (queue->length)
        remove_head(queue);
    failure_count -= queue->failure != 0;
    if (queue->delegate)
        queue->delegate->in_use = false;
    LIST_REMOVE(queue, in_all);
    free(queue);
}

static bool await_entry(const cpu_queue *queue)
{
    int64_t deadline = queue->length ? 0 : fh_deadline(WORKER_PATIENCE_MS);
    while (!queue->length && !queue->destroyed && fh_wait(FH_LOCK_QUEUES, deadline))
        ;
    return queue->length && !queue->destroyed;
}

static void *work(void *handle)
{
    cpu_queue *queue = handle;
    is_worker = true;
    FH_LOCKED(FH_LOCK_QUEUES);
    while (await_entry(queue)) {
        const entry *head = STAILQ_FIRST(&queue->entries);
        if (head->action == RUN)
            run_head(queue, &head->task);
        if (head->action == RECORD && queue->delegate)
            settle(queue);
        while (head->action == AWAIT && !queue->destroyed && !reached(head->awaited))
            fh_wait(FH_LOCK_QUEUES, FH_NEVER);
        remove_head(queue);
    }
    queue->has_worker = false;
    if (queue->destroyed)
        free_queue(queue);
    return NULL;
}

static aclError append(cpu_queue *queue, const entry *wanted)
{
    FH_TRY(start_worker(queue));
    entry *added = malloc(sizeof *added);
    if (!added)
        return fh_out_of_host_memory("queueing work");
    *added = *wanted;
    added->ticket = last_ticket + 1;
    STAILQ_INSERT_TAIL(&queue->entries, added, next);
    if (queue->length++ == 0) {
        LIST_INSERT_HEAD(&busy_queues, queue, in_busy);
        busy_count++;
        fh_wake(FH_LOCK_QUEUES);
    }
    last_ticket++; /* after busy_count, for fh_cpu_finished */
    return ACL_SUCCESS;
}

/* The child has no workers. It keeps the device's work, but host functions are the parent's to run. */
static void restart_in_child(void)
{
    for (cpu_queue *queue = LIST_FIRST(&all_queues); queue; queue = LIST_NEXT(queue, in_all)) {
        pthread_mutex_init(&queue->turn, NULL);
        queue->has_worker = false;
        entry *head = STAILQ_FIRST(&queue->entries);
        for (entry *queued = head; queued; queued = STAILQ_NEXT(queued, next))
            if (queued->action == RUN && queued->task.kind == FH_TASK_HOST)
                queued->action = NOTHING;
        if (queue->head_started && head->action == RUN) {
            note_failure(queue, ACL_ERROR_RT_INTERNAL_ERROR, "the process forked while a task was running");
            remove_head(queue);
        }
    }
}

__attribute__((constructor)) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, restart_in_child);
}

/* Queues */

aclError fh_cpu_queue_create(int device, unsigned id, void **handle)
{
    (void)device;
    cpu_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return fh_out_of_host_memory("creating a stream");
    *queue = (cpu_queue){.turn = PTHREAD_MUTEX_INITIALIZER, .id = id};
    STAILQ_INIT(&queue->entries);
    FH_LOCKED(FH_LOCK_QUEUES);
    LIST_INSERT_HEAD(&all_queues, queue, in_all);
    *handle = queue;
    return ACL_SUCCESS;
}

void fh_cpu_queue_delegate(void *handle, fh_delegate *delegate)
{
    delegate->in_use = true;
    ((cpu_queue *)handle)->delegate = delegate;
}

bool fh_cpu_queue_empty(const void *handle)
{
    return !((const cpu_queue *)handle)->length;
}

/* Tasks that have not started are dropped. */
void fh_cpu_queue_destroy(void *handle)
{
    cpu_queue *queue = handle;
    FH_LOCKED(FH_LOCK_QUEUES);
    queue->destroyed = true;
    if (queue->has_worker)
        fh_wake(FH_LOCK_QUEUES);
    else
        free_queue(queue);
}

/* Keeps a queue from growing without end. It gives up on a worker that makes no progress, which may be in a
   host function that waits for this very thread. */
static void let_worker_catch_up(const cpu_queue *queue)
{
    size_t length = queue->length, goal = length - QUEUE_DEPTH / 2;
    if (!length || length % QUEUE_DEPTH || is_worker)
        return;
    for (int64_t deadline = fh_deadline(STALL_MS); length > goal && fh_wait(FH_LOCK_QUEUES, deadline);
         length = queue->length)
        if (queue->length < length)
            deadline = fh_deadline(STALL_MS);
}

static __attribute__((noinline)) aclError enqueue(cpu_queue *queue, const fh_task *task)
{
    entry wanted = {.action = RUN};
    FH_TRY(fh_task_clone(&wanted.task, task));
    FH_LOCKED(FH_LOCK_QUEUES);
    let_worker_catch_up(queue);
    aclError status = append(queue, &wanted);
    if (status)
        fh_task_release(&wanted.task);
    return status;
}

aclError fh_cpu_submit(void *handle, const fh_task *task)
{
    cpu_queue *queue = handle;
    if (queue->length || task->kind == FH_TASK_HOST)
        return enqueue(queue, task);
    pthread_mutex_lock(&queue->turn);
    bool still_empty = !queue->length;
    aclError status = still_empty ? run_task(queue, task) : ACL_SUCCESS;
    pthread_mutex_unlock(&queue->turn);
    return still_empty ? status : enqueue(queue, task);
}

/* A task that another thread is running in its own call has not been submitted yet, so no wait covers it. */
static aclError wait_until(point goal, int32_t timeout)
{
    int64_t deadline = fh_deadline(timeout);
    while (!reached(goal)) {
        if (is_worker && timeout != 0)
            return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                           "a host function must not wait for streams, which may be waiting for it");
        if (!fh_wait(FH_LOCK_QUEUES, deadline))
            return FH_NOT_READY;
    }
    return ACL_SUCCESS;
}

static __attribute__((noinline)) aclError wait_for_queued(const cpu_queue *queue, int32_t timeout)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    FH_TRY(wait_until((point){queue, last_ticket}, timeout));
    return take_failure(queue);
}

aclError fh_cpu_queue_wait(void *handle, int32_t timeout)
{
    const cpu_queue *queue = handle;
    return queue->length || queue->failure ? wait_for_queued(queue, timeout) : ACL_SUCCESS;
}

aclError fh_cpu_device_wait(int device, int32_t timeout)
{
    (void)device;
    return busy_count || failure_count ? wait_for_queued(NULL, timeout) : ACL_SUCCESS;
}

void fh_cpu_drain(void)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    wait_until((point){NULL, last_ticket}, -1);
}

uint64_t fh_cpu_submitted(void)
{
    return last_ticket;
}

uint64_t fh_cpu_finished(void)
{
    uint64_t finished = last_ticket;
    if (!busy_count)
        return finished;
    FH_LOCKED(FH_LOCK_QUEUES);
    for (const cpu_queue *queue = LIST_FIRST(&busy_queues); queue; queue = LIST_NEXT(queue, in_busy))
        if (STAILQ_FIRST(&queue->entries)->ticket <= finished)
            finished = STAILQ_FIRST(&queue->entries)->ticket - 1;
    return finished;
}

/* Events */

aclError fh_cpu_event_create(int device, bool timed, void **handle)
{
    (void)device, (void)timed;
    cpu_event *event = malloc(sizeof *event);
    if (!event)
        return fh_out_of_host_memory("creating an event");
    *event = (cpu_event){.references = 1};
    *handle = event;
    return ACL_SUCCESS;
}

void fh_cpu_event_destroy(void *handle)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    drop_reference(handle);
}

aclError fh_cpu_event_record(void *event_handle, void *queue_handle)
{
    cpu_event *event = event_handle;
    cpu_queue *queue = queue_handle;
    FH_LOCKED(FH_LOCK_QUEUES);
    if (!queue->length) {
        event->record = (point){queue, 0};
        event->time = fh_now();
        return ACL_SUCCESS;
    }
    FH_TRY(append(queue, &(entry){.action = RECORD, .event = event}));
    event->record = (point){queue, last_ticket};
    event->references++;
    return ACL_SUCCESS;
}

aclError fh_cpu_queue_wait_event(void *queue_handle, void *event_handle)
{
    const cpu_event *event = event_handle;
    FH_LOCKED(FH_LOCK_QUEUES);
    return reached(event->record) ? ACL_SUCCESS
                                  : append(queue_handle, &(entry){.action = AWAIT, .awaited = event->record});
}

aclError fh_cpu_event_wait(void *handle, int32_t timeout)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    point record = ((const cpu_event *)handle)->record;
    FH_TRY(wait_until(record, timeout));
    return record.queue ? take_failure(record.queue) : ACL_SUCCESS;
}

aclError fh_cpu_event_elapsed(void *start, void *end, float *milliseconds)
{
    const cpu_event *first = start, *second = end;
    FH_LOCKED(FH_LOCK_QUEUES);
    if (!reached(first->record) || !reached(second->record))
        return FH_NOT_READY;
    *milliseconds = (float)((double)(second->time - first->time) / 1e6);
    return ACL_SUCCESS;
}

int64_t fh_cpu_event_time(const void *handle)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    return ((const cpu_event *)handle)->time;
}
