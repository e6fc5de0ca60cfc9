/* Streams. None is ever freed, since a graph's guard may point to its report; spare ones are reused. */
#include "cuda/device/stream.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "cuda/device/backend.h"
#include "runtime/device/arguments.h"
#include "runtime/device/settings.h"

enum { KEPT_SCRATCH = 64 << 20, POLL_MICROSECONDS = 50 };

/* By device. FH_LOCK_QUEUES guards them. */
static fh_cuda_stream *spares[FH_MAX_DEVICES];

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

/* A spare may still be waiting for an event, which must not hold up its next user. */
static fh_cuda_stream *take_spare(int device)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    fh_cuda_stream **link = &spares[device];
    while (*link && fh_driver.cuStreamQuery((*link)->handle))
        link = &(*link)->next_spare;
    fh_cuda_stream *stream = *link;
    if (!stream)
        return NULL;
    *link = stream->next_spare;
    if (stream->report)
        stream->report->filled = 0;
    return stream;
}

aclError fh_cuda_stream_create(int device, void **handle)
{
    FH_ON_DEVICE(&fh_cuda_devices[device]);
    if ((*handle = take_spare(device)))
        return ACL_SUCCESS;
    fh_cuda_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return fh_out_of_host_memory("creating a stream");
    *stream = (fh_cuda_stream){.device = &fh_cuda_devices[device]};
    /* Not blocking: other libraries' work on the default stream must not hold it up. */
    aclError status = FH_CU(cuStreamCreate, &stream->handle, FH_CU_STREAM_NON_BLOCKING);
    if (status)
        free(stream);
    else
        *handle = stream;
    return status;
}

void fh_cuda_stream_destroy(void *handle)
{
    fh_cuda_stream *stream = handle;
    stream->next_spare = spares[stream->device->number];
    spares[stream->device->number] = stream;
}

aclError fh_cuda_stream_run(void *handle, const fh_task *task)
{
    fh_cuda_stream *stream = handle;
    FH_ON_DEVICE(stream->device);
    return fh_cuda_issue(stream, task);
}

aclError fh_cuda_stream_wait(void *handle, int64_t deadline)
{
    const fh_cuda_stream *stream = handle;
    return fh_cuda_await(stream->device, NULL, stream->handle, deadline);
}

aclError fh_cuda_stream_failure(void *handle)
{
    return fh_cuda_take_failure(handle);
}

void fh_cuda_stream_trim(void *handle, bool all)
{
    fh_cuda_trim_scratch(handle, all ? 0 : KEPT_SCRATCH);
}
