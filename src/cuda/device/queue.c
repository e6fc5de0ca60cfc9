#include "cuda/device/queue.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/thread.h"
#include "cuda/device/backend.h"
#include "runtime/device/arguments.h"

enum { KEPT_SCRATCH = 64 << 20, POLL_MICROSECONDS = 50 };

/* Queues are never freed, so the list is walked without a lock. FH_LOCK_QUEUES guards their tickets and
   fronts. */
static _Atomic(fh_cuda_queue *) queues;
static _Atomic uint64_t last_ticket;

#define FOR_QUEUES(queue) for (fh_cuda_queue *queue = queues; queue; queue = queue->next)

aclError fh_cuda_await(fh_cuda_device *device, CUevent event, CUstream stream, int64_t deadline)
{
    FH_ON_DEVICE(device);
    if (deadline == FH_NEVER)
        return event ? FH_CU(cuEventSynchronize, event) : FH_CU(cuStreamSynchronize, stream);
    for (;; usleep(POLL_MICROSECONDS)) {
        unsigned result = event ? fh_driver.cuEventQuery(event) : fh_driver.cuStreamQuery(stream);
        if (result != FH_CUDA_ERROR_NOT_READY)
            return fh_cuda_status(result, event ? "cuEventQuery" : "cuStreamQuery");
        if (fh_now() >= deadline)
            return FH_NOT_READY;
    }
}

/* Tickets */

void fh_cuda_count_task(fh_cuda_queue *queue)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    queue->newest = ++last_ticket;
    if (!queue->oldest)
        queue->oldest = queue->newest;
}

uint64_t fh_cuda_submitted(void)
{
    return last_ticket;
}

static void retire(fh_cuda_queue *queue, uint64_t ticket)
{
    if (queue->oldest && queue->oldest <= ticket)
        queue->oldest = queue->newest > ticket ? ticket + 1 : 0;
}

/* The ticket up to which the queue's tasks are all on its stream. */
static uint64_t issued(const fh_cuda_queue *queue)
{
    return (queue->front ? fh_cpu_queue_empty(queue->front) : !queue->delegate.in_use) ? last_ticket : 0;
}

/* Events are recorded only when memory is allocated or freed, so launches do not pay for them. */
static aclError probe(fh_cuda_queue *queue)
{
    FH_ON_DEVICE(queue->lane.device);
    if (queue->probed) {
        if (fh_driver.cuEventQuery(queue->probe))
            return FH_NOT_READY;
        retire(queue, queue->probed);
        queue->probed = 0;
    }
    uint64_t ticket = issued(queue);
    if (queue->oldest && ticket) {
        FH_TRY(FH_CU(cuEventRecord, queue->probe, queue->lane.stream));
        queue->probed = ticket;
    }
    return ACL_SUCCESS;
}

uint64_t fh_cuda_finished(void)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    uint64_t finished = last_ticket;
    FOR_QUEUES (queue) {
        if (queue->oldest)
            probe(queue);
        if (queue->oldest)
            finished = FH_MIN(finished, queue->oldest - 1);
    }
    return finished;
}

static aclError wait_for_stream(fh_cuda_queue *queue, int64_t deadline)
{
    fh_lock(FH_LOCK_QUEUES);
    uint64_t ticket = issued(queue);
    fh_unlock(FH_LOCK_QUEUES);
    FH_TRY(fh_cuda_await(queue->lane.device, NULL, queue->lane.stream, deadline));
    FH_LOCKED(FH_LOCK_QUEUES);
    retire(queue, ticket);
    return ACL_SUCCESS;
}

void fh_cuda_drain(void)
{
    FOR_QUEUES (queue)
        wait_for_stream(queue, FH_NEVER);
}

/* Running tasks */

static aclError settle(fh_delegate *delegate)
{
    const fh_cuda_lane *lane = &((fh_cuda_queue *)delegate)->lane;
    return fh_cuda_await(lane->device, NULL, lane->stream, FH_NEVER);
}

static aclError run(fh_delegate *delegate, const fh_task *task)
{
    fh_cuda_queue *queue = (fh_cuda_queue *)delegate;
    if (task->kind == FH_TASK_HOST) {
        FH_TRY(settle(delegate));
        return fh_cpu_run_task(queue->id, task);
    }
    FH_ON_DEVICE(queue->lane.device);
    pthread_mutex_lock(&queue->turn);
    aclError status = fh_cuda_issue_traced(&queue->lane, queue->id, task);
    fh_cuda_count_task(queue); /* before another thread can give back its scratch memory */
    pthread_mutex_unlock(&queue->turn);
    return status;
}

aclError fh_cuda_submit(void *handle, const fh_task *task)
{
    fh_cuda_queue *queue = handle;
    aclError status = fh_cpu_submit(queue->front, task);
    if (!fh_cpu_queue_empty(queue->front))
        fh_cuda_count_task(queue);
    return status;
}

aclError fh_cuda_queue_failure(fh_cuda_queue *queue)
{
    pthread_mutex_lock(&queue->turn);
    aclError status = fh_cuda_take_failure(&queue->lane);
    pthread_mutex_unlock(&queue->turn);
    return status ? fh_fail(status, "on stream %u: %s", queue->id, fh_error_text()) : ACL_SUCCESS;
}

static void trim(fh_cuda_queue *queue, size_t kept)
{
    if (pthread_mutex_trylock(&queue->turn) == 0) {
        fh_cuda_trim_scratch(&queue->lane, kept);
        pthread_mutex_unlock(&queue->turn);
    }
}

static aclError wait_and_trim(fh_cuda_queue *queue, int64_t deadline)
{
    FH_TRY(wait_for_stream(queue, deadline));
    trim(queue, KEPT_SCRATCH);
    return ACL_SUCCESS;
}

aclError fh_cuda_queue_wait(void *handle, int32_t timeout)
{
    fh_cuda_queue *queue = handle;
    int64_t deadline = fh_deadline(timeout);
    aclError held = fh_cpu_queue_wait(queue->front, timeout);
    if (held == FH_NOT_READY)
        return held;
    aclError status = wait_and_trim(queue, deadline);
    FH_TRY(held);
    return status ? status : fh_cuda_queue_failure(queue);
}

static bool is_live(const fh_cuda_queue *queue)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    return queue->front;
}

aclError fh_cuda_device_wait(int device, int32_t timeout)
{
    int64_t deadline = fh_deadline(timeout);
    aclError held = fh_cpu_device_wait(device, timeout), status = ACL_SUCCESS;
    if (held == FH_NOT_READY)
        return held;
    FOR_QUEUES (queue)
        if (!status && queue->lane.device->number == device)
            status = wait_and_trim(queue, deadline);
    FH_TRY(held);
    FOR_QUEUES (queue)
        if (!status && queue->lane.device->number == device && is_live(queue))
            status = fh_cuda_queue_failure(queue);
    return status;
}

/* Life */

static void attach(fh_cuda_queue *queue, unsigned id, void *front)
{
    queue->id = id;
    queue->front = front;
    fh_cpu_queue_delegate(front, &queue->delegate);
}

static fh_cuda_queue *reuse(const fh_cuda_device *device, unsigned id, void *front)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    FOR_QUEUES (queue) {
        if (queue->lane.device != device || queue->delegate.in_use ||
            fh_driver.cuStreamQuery(queue->lane.stream))
            continue;
        if (queue->lane.report)
            queue->lane.report->filled = 0;
        attach(queue, id, front);
        return queue;
    }
    return NULL;
}

static aclError create(fh_cuda_device *device, unsigned id, void *front, void **handle)
{
    FH_ON_DEVICE(device);
    if ((*handle = reuse(device, id, front)))
        return ACL_SUCCESS;
    fh_cuda_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return fh_out_of_host_memory("creating a stream");
    *queue = (fh_cuda_queue){
        {.run = run, .settle = settle}, .turn = PTHREAD_MUTEX_INITIALIZER, .lane.device = device};
    /* Not blocking: other libraries' work on the default stream must not hold it up. */
    aclError status = FH_CU(cuStreamCreate, &queue->lane.stream, FH_CU_STREAM_NON_BLOCKING);
    if (!status && (status = FH_CU(cuEventCreate, &queue->probe, FH_CU_EVENT_DISABLE_TIMING)))
        fh_driver.cuStreamDestroy(queue->lane.stream);
    if (status) {
        free(queue);
        return status;
    }
    FH_LOCKED(FH_LOCK_QUEUES);
    attach(queue, id, front);
    queue->next = queues;
    queues = queue;
    *handle = queue;
    return ACL_SUCCESS;
}

aclError fh_cuda_queue_create(int device, unsigned id, void **handle)
{
    void *front = NULL;
    FH_TRY(fh_cpu_queue_create(device, id, &front));
    aclError status = create(&fh_cuda_devices[device], id, front, handle);
    if (status)
        fh_cpu_queue_destroy(front);
    return status;
}

void fh_cuda_queue_destroy(void *handle)
{
    fh_cuda_queue *queue = handle;
    trim(queue, 0);
    fh_lock(FH_LOCK_QUEUES);
    void *front = queue->front;
    queue->front = NULL;
    fh_unlock(FH_LOCK_QUEUES);
    fh_cpu_queue_destroy(front);
}
