/* Checking mode's streams and events. Work is checked when it is submitted, then held, and handed to the CPU
   back end only when something waits for it. A wait also moves the host's clock on. */
#include "base/macros.h"
#include "base/thread.h"
#include "check/shadow.h"
#include "runtime/device/arguments.h"

#include <stdio.h>
#include <stdlib.h>

enum { HELD_LIMIT = 4096 }; /* per stream; more is run early, which hides no finding but the guards' */

static const fh_backend *const cpu = &fh_cpu_backend;

/* One record of an event. */
typedef struct mark {
    void *cpu_event;
    unsigned stream;
    uint64_t tick;
    fh_clock clock;
    bool held;
    int references;
} mark;

typedef struct held_work {
    enum { RUN, RECORD, AWAIT } action;
    uint64_t tick;
    fh_task task;
    mark *mark;
    STAILQ_ENTRY(held_work) next;
} held_work;

typedef struct held_queue {
    void *cpu_queue;
    unsigned stream, lane;
    fh_clock clock;
    STAILQ_HEAD(, held_work) held;
    size_t held_count;
    aclError failure;
    char failure_text[512];
    LIST_ENTRY(held_queue) siblings;
} held_queue;

/* When a host function starts, the host knows that all before it is done. */
typedef struct host_notice {
    fh_clock clock;
    LIST_ENTRY(host_notice) siblings;
} host_notice;

fh_clock fh_host_clock;
static uint64_t last_tick;
static LIST_HEAD(, held_queue) queues;
static LIST_HEAD(, host_notice) notices;
static unsigned lane_users[FH_LANES];

static void join(fh_clock *clock, const fh_clock *other)
{
    for (int lane = 0; lane < FH_LANES; lane++)
        clock->tick[lane] = FH_MAX(clock->tick[lane], other->tick[lane]);
}

static void drop_mark(mark *dropped)
{
    if (dropped && --dropped->references == 0) {
        cpu->event_destroy(dropped->cpu_event);
        free(dropped);
    }
}

static void drop_notice(host_notice *notice)
{
    LIST_REMOVE(notice, siblings);
    free(notice);
}

static void tell_host(void *argument)
{
    host_notice *notice = argument;
    FH_LOCKED(FH_LOCK_CHECK);
    join(&fh_host_clock, &notice->clock);
    drop_notice(notice);
}

/* Holding and running */

static held_work *hold(held_queue *queue, held_work wanted)
{
    held_work *work = malloc(sizeof *work);
    if (!work)
        return NULL;
    *work = wanted;
    join(&queue->clock, &fh_host_clock);
    work->tick = queue->clock.tick[queue->lane] = ++last_tick;
    if (work->mark)
        work->mark->references++;
    STAILQ_INSERT_TAIL(&queue->held, work, next);
    queue->held_count++;
    return work;
}

static void run_stream(unsigned stream, uint64_t tick);

static aclError hand_over(held_queue *queue, held_work *work)
{
    if (work->action == RECORD) {
        work->mark->held = false;
        return cpu->event_record(work->mark->cpu_event, queue->cpu_queue);
    }
    if (work->action == AWAIT) {
        run_stream(work->mark->stream, work->mark->tick);
        return cpu->queue_wait_event(queue->cpu_queue, work->mark->cpu_event);
    }
    fh_guard_drop(work->tick);
    aclError status = cpu->submit(queue->cpu_queue, &work->task);
    if (status && work->task.kind == FH_TASK_HOST && work->task.host.function == tell_host)
        drop_notice(work->task.host.argument);
    fh_task_release(&work->task);
    return status;
}

/* Hands over the work up to `tick` of one stream, or of all if that is 0. The guards must be lifted. */
static void run_stream(unsigned stream, uint64_t tick)
{
    for (held_queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, siblings)) {
        while ((!stream || queue->stream == stream) && queue->held_count &&
               STAILQ_FIRST(&queue->held)->tick <= tick) {
            held_work *work = STAILQ_FIRST(&queue->held);
            STAILQ_REMOVE_HEAD(&queue->held, next);
            queue->held_count--;
            aclError status = hand_over(queue, work);
            if (status && !queue->failure) {
                queue->failure = status;
                snprintf(queue->failure_text, sizeof queue->failure_text, "%s", fh_error_text());
            }
            drop_mark(work->mark);
            free(work);
        }
    }
}

static void release(unsigned stream, uint64_t tick)
{
    fh_guards_lift();
    run_stream(stream, tick);
    fh_guards_restore();
}

void fh_run_held_work(uint64_t tick)
{
    release(0, tick);
}

/* Ends a wait whose result from the CPU was `status`, for the work of `stream` that `clock` covers. */
static aclError after_wait(aclError status, unsigned stream, const fh_clock *clock)
{
    if (status == FH_NOT_READY)
        return status;
    FH_LOCKED(FH_LOCK_CHECK);
    join(&fh_host_clock, clock);
    for (held_queue *queue = LIST_FIRST(&queues); queue && !status; queue = LIST_NEXT(queue, siblings)) {
        if (queue->failure && (!stream || queue->stream == stream)) {
            status = fh_fail(queue->failure, "on stream %u: %s", queue->stream, queue->failure_text);
            queue->failure = ACL_SUCCESS;
        }
    }
    return status;
}

/* Queues */

static aclError queue_create(int device, unsigned id, void **handle)
{
    held_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return fh_out_of_host_memory("creating a stream");
    aclError status = cpu->queue_create(device, id, &queue->cpu_queue);
    if (status) {
        free(queue);
        return status;
    }
    queue->stream = id;
    STAILQ_INIT(&queue->held);
    FH_LOCKED(FH_LOCK_CHECK);
    for (unsigned lane = 1; lane < FH_LANES; lane++)
        if (lane_users[lane] < lane_users[queue->lane])
            queue->lane = lane;
    lane_users[queue->lane]++;
    LIST_INSERT_HEAD(&queues, queue, siblings);
    *handle = queue;
    return ACL_SUCCESS;
}

static void queue_destroy(void *handle)
{
    held_queue *queue = handle;
    FH_LOCKED(FH_LOCK_CHECK);
    release(queue->stream, last_tick);
    join(&fh_host_clock, &queue->clock);
    cpu->queue_destroy(queue->cpu_queue);
    lane_users[queue->lane]--;
    LIST_REMOVE(queue, siblings);
    free(queue);
}

/* A client may wait for its host function by means of its own, so the stream is not held. */
static aclError submit_host_call(held_queue *queue, const fh_task *task)
{
    host_notice *notice = malloc(sizeof *notice);
    fh_task telling = {FH_TASK_HOST, "FOOTHILL_CHECK", .host = {.function = tell_host, .argument = notice}};
    FH_LOCKED(FH_LOCK_CHECK);
    if (!notice || !hold(queue, (held_work){.action = RUN, .task = telling})) {
        free(notice);
        return fh_out_of_host_memory(task->name);
    }
    notice->clock = queue->clock;
    LIST_INSERT_HEAD(&notices, notice, siblings);
    bool held = hold(queue, (held_work){.action = RUN, .task = *task});
    release(queue->stream, last_tick);
    return held ? ACL_SUCCESS : fh_out_of_host_memory(task->name);
}

static void limit_held_work(const held_queue *queue)
{
    if (queue->held_count >= HELD_LIMIT)
        release(queue->stream, last_tick);
}

static aclError submit(void *handle, const fh_task *task)
{
    held_queue *queue = handle;
    if (task->kind == FH_TASK_HOST)
        return submit_host_call(queue, task);
    fh_site site = fh_site_here();
    fh_task clone;
    FH_TRY(fh_task_clone(&clone, task));
    FH_LOCKED(FH_LOCK_CHECK);
    held_work *work = hold(queue, (held_work){.action = RUN, .task = clone});
    if (!work) {
        fh_task_release(&clone);
        return fh_out_of_host_memory(task->name);
    }
    fh_shadow_task(&work->task, &(fh_actor){task->name, queue->stream, queue->lane, work->tick, site},
                   &queue->clock);
    limit_held_work(queue);
    return ACL_SUCCESS;
}

static aclError transfer_now(int device, const fh_task *task)
{
    fh_actor host = {.call = task->name, .site = fh_site_here()};
    fh_task real = *task;
    FH_LOCKED(FH_LOCK_CHECK);
    fh_shadow_task(&real, &host, &fh_host_clock);
    fh_guards_lift();
    aclError status = cpu->transfer_now(device, &real);
    fh_guards_restore();
    return status;
}

static aclError queue_wait(void *handle, int32_t timeout)
{
    const held_queue *queue = handle;
    fh_lock(FH_LOCK_CHECK);
    release(queue->stream, last_tick);
    fh_clock clock = queue->clock;
    fh_unlock(FH_LOCK_CHECK);
    return after_wait(cpu->queue_wait(queue->cpu_queue, timeout), queue->stream, &clock);
}

static aclError device_wait(int device, int32_t timeout)
{
    fh_clock clock;
    fh_lock(FH_LOCK_CHECK);
    release(0, last_tick);
    for (int lane = 0; lane < FH_LANES; lane++)
        clock.tick[lane] = last_tick;
    fh_unlock(FH_LOCK_CHECK);
    return after_wait(cpu->device_wait(device, timeout), 0, &clock);
}

/* Events: each is a pointer to its latest mark. */

static aclError event_create(int device, bool timed, void **handle)
{
    (void)device, (void)timed;
    *handle = calloc(1, sizeof(mark *));
    return *handle ? ACL_SUCCESS : fh_out_of_host_memory("creating an event");
}

static void event_destroy(void *handle)
{
    FH_LOCKED(FH_LOCK_CHECK);
    drop_mark(*(mark **)handle);
    free(handle);
}

static aclError event_record(void *event, void *handle)
{
    held_queue *queue = handle;
    void *cpu_event = NULL;
    FH_TRY(cpu->event_create(0, true, &cpu_event));
    mark *made = malloc(sizeof *made);
    if (made)
        *made = (mark){.cpu_event = cpu_event, .stream = queue->stream, .held = true, .references = 1};
    FH_LOCKED(FH_LOCK_CHECK);
    if (!made || !hold(queue, (held_work){.action = RECORD, .mark = made})) {
        cpu->event_destroy(cpu_event);
        free(made);
        return fh_out_of_host_memory("aclrtRecordEvent");
    }
    made->tick = last_tick;
    made->clock = queue->clock;
    drop_mark(*(mark **)event);
    *(mark **)event = made;
    limit_held_work(queue);
    return ACL_SUCCESS;
}

static aclError queue_wait_event(void *handle, void *event)
{
    held_queue *queue = handle;
    FH_LOCKED(FH_LOCK_CHECK);
    mark *awaited = *(mark **)event;
    if (!awaited)
        return ACL_SUCCESS;
    if (!hold(queue, (held_work){.action = AWAIT, .mark = awaited}))
        return fh_out_of_host_memory("aclrtStreamWaitEvent");
    join(&queue->clock, &awaited->clock);
    limit_held_work(queue);
    return ACL_SUCCESS;
}

static aclError event_wait(void *event, int32_t timeout)
{
    FH_LOCKED(FH_LOCK_CHECK);
    mark *awaited = *(mark **)event;
    if (!awaited)
        return ACL_SUCCESS;
    awaited->references++;
    release(awaited->stream, awaited->tick);
    fh_unlock(FH_LOCK_CHECK);
    aclError status =
        after_wait(cpu->event_wait(awaited->cpu_event, timeout), awaited->stream, &awaited->clock);
    fh_lock(FH_LOCK_CHECK);
    drop_mark(awaited);
    return status;
}

static aclError event_elapsed(void *start, void *end, float *milliseconds)
{
    FH_LOCKED(FH_LOCK_CHECK);
    const mark *first = *(mark **)start, *second = *(mark **)end;
    return first->held || second->held
               ? FH_NOT_READY
               : cpu->event_elapsed(first->cpu_event, second->cpu_event, milliseconds);
}

/* The rest is the CPU's. */

static aclError open_device(int *device_count)
{
    fh_faults_catch();
    return cpu->open(device_count);
}

const fh_backend *fh_check_backend(void)
{
    static fh_backend backend;
    backend = *cpu;
    backend.runs_on_host_memory = false;
    backend.open = open_device;
    backend.allocate = fh_shadow_allocate;
    backend.release = fh_shadow_release;
    backend.map = fh_shadow_map;
    backend.unmap = fh_shadow_unmap;
    backend.queue_create = queue_create;
    backend.queue_destroy = queue_destroy;
    backend.submit = submit;
    backend.transfer_now = transfer_now;
    backend.queue_wait = queue_wait;
    backend.device_wait = device_wait;
    backend.event_create = event_create;
    backend.event_destroy = event_destroy;
    backend.event_record = event_record;
    backend.queue_wait_event = queue_wait_event;
    backend.event_wait = event_wait;
    backend.event_elapsed = event_elapsed;
    return &backend;
}
