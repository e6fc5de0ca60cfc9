/* Markers, which are CUDA's events. */
#include <stdlib.h>

#include "base/thread.h"
#include "cuda/device/backend.h"
#include "cuda/device/stream.h"
#include "runtime/device/arguments.h"

typedef struct marker {
    fh_cuda_device *device;
    CUevent event;
} marker;

aclError fh_cuda_marker_create(int device, bool timed, void **handle)
{
    FH_ON_DEVICE(&fh_cuda_devices[device]);
    marker *made = malloc(sizeof *made);
    if (!made)
        return fh_out_of_host_memory("creating an event");
    made->device = &fh_cuda_devices[device];
    aclError status = FH_CU(cuEventCreate, &made->event, timed ? 0 : FH_CU_EVENT_DISABLE_TIMING);
    if (status)
        free(made);
    else
        *handle = made;
    return status;
}

static aclError destroy_event(const marker *m)
{
    FH_ON_DEVICE(m->device);
    return FH_CU(cuEventDestroy, m->event);
}

void fh_cuda_marker_destroy(void *handle)
{
    destroy_event(handle);
    free(handle);
}

aclError fh_cuda_marker_record(void *handle, void *stream_handle)
{
    const fh_cuda_stream *stream = stream_handle;
    FH_ON_DEVICE(stream->device);
    return FH_CU(cuEventRecord, ((marker *)handle)->event, stream->handle);
}

aclError fh_cuda_marker_await(void *handle, void *stream_handle)
{
    const fh_cuda_stream *stream = stream_handle;
    FH_ON_DEVICE(stream->device);
    return FH_CU(cuStreamWaitEvent, stream->handle, ((marker *)handle)->event, 0);
}

aclError fh_cuda_marker_wait(void *handle, int64_t deadline)
{
    const marker *m = handle;
    return fh_cuda_await(m->device, m->event, NULL, deadline);
}

static aclError elapsed(CUevent start, CUevent end, float *milliseconds)
{
    unsigned result = fh_driver.cuEventElapsedTime(milliseconds, start, end);
    return result == FH_CUDA_ERROR_NOT_READY ? FH_NOT_READY : fh_cuda_status(result, "cuEventElapsedTime");
}

aclError fh_cuda_marker_elapsed(void *start, void *end, float *milliseconds)
{
    const marker *first = start, *second = end;
    FH_ON_DEVICE(first->device);
    return elapsed(first->event, second->event, milliseconds);
}

/* The GPU's clock is tied to the host's by an event that is recorded now. */
aclError fh_cuda_marker_time(void *handle, int64_t *time)
{
    const marker *m = handle;
    FH_ON_DEVICE(m->device);
    CUevent now = NULL;
    FH_TRY(FH_CU(cuEventCreate, &now, 0));
    *time = fh_now();
    float ago = 0;
    aclError status = FH_CU(cuEventRecord, now, FH_CU_STREAM_PER_THREAD);
    if (!status && !(status = FH_CU(cuEventSynchronize, now)))
        status = elapsed(m->event, now, &ago);
    *time -= (int64_t)(ago * 1e6);
    fh_driver.cuEventDestroy(now);
    return status;
}
