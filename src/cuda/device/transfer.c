/* Copies and fills. The driver finds a copy's direction from its addresses. */
#include "cuda/device/backend.h"
#include "cuda/device/stream.h"

static aclError copy_apart(const fh_cuda_stream *stream, const fh_transfer *rows)
{
    CUdeviceptr to = (CUdeviceptr)rows->to, from = (CUdeviceptr)rows->from;
    if (rows->to_pitch == rows->width && rows->from_pitch == rows->width)
        return FH_CU(cuMemcpyAsync, to, from, rows->width * rows->height, stream->handle);
    const struct CUDA_MEMCPY2D_st copy = {
        {.memory_type = FH_CU_MEMORYTYPE_UNIFIED, .address = from, .pitch = rows->from_pitch},
        {.memory_type = FH_CU_MEMORYTYPE_UNIFIED, .address = to, .pitch = rows->to_pitch},
        rows->width,
        rows->height};
    unsigned result = fh_driver.cuMemcpy2DAsync(&copy, stream->handle);
    if (result != FH_CUDA_ERROR_INVALID_VALUE)
        return fh_cuda_status(result, "cuMemcpy2DAsync");
    /* It refuses pitches from 2 GiB, and may refuse any that it did not choose itself. */
    for (size_t row = 0; row < rows->height; row++)
        FH_TRY(FH_CU(cuMemcpyAsync, to + row * rows->to_pitch, from + row * rows->from_pitch, rows->width,
                     stream->handle));
    return ACL_SUCCESS;
}

static bool reaches_into(const char *start, size_t pitch, const fh_transfer *rows, const char *other)
{
    return (uintptr_t)other - (uintptr_t)start < (rows->height - 1) * pitch + rows->width;
}

aclError fh_cuda_transfer(fh_cuda_stream *stream, const fh_task *task)
{
    const fh_transfer *rows = &task->transfer;
    if (task->kind == FH_TASK_FILL)
        return FH_CU(cuMemsetD8Async, (CUdeviceptr)rows->to, (unsigned char)rows->value, rows->width,
                     stream->handle);
    if (!reaches_into(rows->to, rows->to_pitch, rows, rows->from) &&
        !reaches_into(rows->from, rows->from_pitch, rows, rows->to))
        return copy_apart(stream, rows);
    fh_transfer there = *rows, back = *rows;
    FH_TRY(fh_cuda_scratch(stream, rows->width * rows->height, &there.to));
    back.from = there.to;
    there.to_pitch = back.from_pitch = rows->width;
    FH_TRY(copy_apart(stream, &there));
    return copy_apart(stream, &back);
}

/* The driver's own blocking copies and fills may return before the device has the bytes. */
aclError fh_cuda_transfer_now(int device, const fh_task *task)
{
    fh_cuda_stream stream = {.device = &fh_cuda_devices[device], .handle = FH_CU_STREAM_PER_THREAD};
    FH_ON_DEVICE(stream.device);
    aclError issued = fh_cuda_issue(&stream, task);
    aclError waited = FH_CU(cuStreamSynchronize, stream.handle);
    fh_cuda_trim_scratch(&stream, 0);
    return waited ? waited : issued;
}
