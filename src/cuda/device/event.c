/* Events. One that is recorded behind a host function is an event of the queue's front, and any other the
   GPU's. */
#include <stdlib.h>

#include "base/thread.h"
#include "cuda/device/backend.h"
#include "cuda/device/queue.h"
#include "runtime/device/arguments.h"

typedef struct event {
    fh_cuda_device *device;
    CUevent on_gpu;
    void *on_host;
    _Atomic bool held;              /* whether the latest record is `on_host` */
    _Atomic(fh_cuda_queue *) queue; /* of that record */
} event;

aclError fh_cuda_event_create(int device, bool timed, void **handle)
{
    FH_ON_DEVICE(&fh_cuda_devices[device]);
    event *made = calloc(1, sizeof *made);
    if (!made)
        return fh_out_of_host_memory("creating an event");
    made->device = &fh_cuda_devices[device];
    aclError status = fh_cpu_event_create(device, timed, &made->on_host);
    if (!status && (status = FH_CU(cuEventCreate, &made->on_gpu, timed ? 0 : FH_CU_EVENT_DISABLE_TIMING)))
        fh_cpu_event_destroy(made->on_host);
    if (status)
        free(made);
    else
        *handle = made;
    return status;
}

static aclError destroy_on_gpu(const event *e)
{
    FH_ON_DEVICE(e->device);
    return FH_CU(cuEventDestroy, e->on_gpu);
}

void fh_cuda_event_destroy(void *handle)
{
    event *e = handle;
    destroy_on_gpu(e);
    fh_cpu_event_destroy(e->on_host);
    free(e);
}

aclError fh_cuda_event_record(void *event_handle, void *queue_handle)
{
    event *e = event_handle;
    fh_cuda_queue *queue = queue_handle;
    FH_ON_DEVICE(queue->lane.device);
    bool held = !fh_cpu_queue_empty(queue->front);
    if (held) {
        FH_TRY(fh_cpu_event_record(e->on_host, queue->front));
        /* If the front emptied just before, the record may not have waited for the GPU. */
        held = !fh_cpu_queue_empty(queue->front);
    }
    if (!held)
        FH_TRY(FH_CU(cuEventRecord, e->on_gpu, queue->lane.stream));
    e->held = held;
    e->queue = queue;
    return ACL_SUCCESS;
}

/* A wait for the GPU overtakes what the front holds. That only delays it, and not for ever: the work before
   the record is all on the GPU. */
aclError fh_cuda_queue_wait_event(void *queue_handle, void *event_handle)
{
    const event *e = event_handle;
    fh_cuda_queue *queue = queue_handle;
    if (e->held)
        return fh_cpu_queue_wait_event(queue->front, e->on_host);
    FH_ON_DEVICE(queue->lane.device);
    return FH_CU(cuStreamWaitEvent, queue->lane.stream, e->on_gpu, 0);
}

aclError fh_cuda_event_wait(void *handle, int32_t timeout)
{
    const event *e = handle;
    fh_cuda_queue *queue = e->queue;
    FH_TRY(e->held ? fh_cpu_event_wait(e->on_host, timeout)
                   : fh_cuda_await(e->device, e->on_gpu, NULL, fh_deadline(timeout)));
    return queue ? fh_cuda_queue_failure(queue) : ACL_SUCCESS;
}

static aclError elapsed_on_gpu(CUevent start, CUevent end, float *milliseconds)
{
    unsigned result = fh_driver.cuEventElapsedTime(milliseconds, start, end);
    return result == FH_CUDA_ERROR_NOT_READY ? FH_NOT_READY : fh_cuda_status(result, "cuEventElapsedTime");
}

/* On the host's clock. The GPU's is tied to it by an event that is recorded now. */
static aclError time_of(const event *e, int64_t *time)
{
    float ago = 0;
    if (e->held) {
        FH_TRY(fh_cpu_event_elapsed(e->on_host, e->on_host, &ago));
        *time = fh_cpu_event_time(e->on_host);
        return ACL_SUCCESS;
    }
    FH_ON_DEVICE(e->device);
    CUevent now = NULL;
    FH_TRY(FH_CU(cuEventCreate, &now, 0));
    *time = fh_now();
    aclError status = FH_CU(cuEventRecord, now, FH_CU_STREAM_PER_THREAD);
    if (!status && !(status = FH_CU(cuEventSynchronize, now)))
        status = elapsed_on_gpu(e->on_gpu, now, &ago);
    *time -= (int64_t)(ago * 1e6);
    fh_driver.cuEventDestroy(now);
    return status;
}

aclError fh_cuda_event_elapsed(void *start, void *end, float *milliseconds)
{
    const event *first = start, *second = end;
    if (!first->held && !second->held) {
        FH_ON_DEVICE(first->device);
        return elapsed_on_gpu(first->on_gpu, second->on_gpu, milliseconds);
    }
    int64_t from = 0, to = 0;
    FH_TRY(time_of(first, &from));
    FH_TRY(time_of(second, &to));
    *milliseconds = (float)((double)(to - from) / 1e6);
    return ACL_SUCCESS;
}
