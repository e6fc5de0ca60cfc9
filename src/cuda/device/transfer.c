/* Copies and fills. The driver finds a copy's direction from its addresses, but one between two GPUs names
   their contexts, so that it works whether or not they can reach each other's memory. */
#include "cuda/device/backend.h"
#include "cuda/device/stream.h"

/* Both are NULL unless the copy is between two GPUs. */
typedef struct peers {
    CUcontext to, from;
} peers;

/* NULL for host memory. */
static fh_cuda_device *owner_of(const char *address)
{
    unsigned kind = 0, number = 0;
    bool on_device =
        !fh_driver.cuPointerGetAttribute(&kind, FH_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)address) &&
        kind == FH_CU_MEMORYTYPE_DEVICE &&
        !fh_driver.cuPointerGetAttribute(&number, FH_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                         (CUdeviceptr)address);
    return on_device && number < (unsigned)fh_cuda_device_count ? &fh_cuda_devices[number] : NULL;
}

static aclError find_peers(const fh_transfer *rows, peers *found)
{
    fh_cuda_device *to = fh_cuda_device_count > 1 ? owner_of(rows->to) : NULL;
    fh_cuda_device *from = to ? owner_of(rows->from) : NULL;
    if (!from || from == to)
        return ACL_SUCCESS;
    FH_TRY(fh_cuda_retain_context(to));
    FH_TRY(fh_cuda_retain_context(from));
    *found = (peers){to->context, from->context};
    return ACL_SUCCESS;
}

static aclError copy_run(CUstream stream, peers ends, CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return ends.to ? FH_CU(cuMemcpyPeerAsync, to, ends.to, from, ends.from, size, stream)
                   : FH_CU(cuMemcpyAsync, to, from, size, stream);
}

static unsigned copy_rows(CUstream stream, peers ends, const fh_transfer *rows)
{
    CUdeviceptr to = (CUdeviceptr)rows->to, from = (CUdeviceptr)rows->from;
    if (!ends.to) {
        const struct CUDA_MEMCPY2D_st copy = {
            {.memory_type = FH_CU_MEMORYTYPE_UNIFIED, .address = from, .pitch = rows->from_pitch},
            {.memory_type = FH_CU_MEMORYTYPE_UNIFIED, .address = to, .pitch = rows->to_pitch},
            rows->width,
            rows->height};
        return fh_driver.cuMemcpy2DAsync(&copy, stream);
    }
    const struct CUDA_MEMCPY3D_PEER_st copy = {{.memory_type = FH_CU_MEMORYTYPE_DEVICE,
                                                .address = from,
                                                .context = ends.from,
                                                .pitch = rows->from_pitch,
                                                .height = rows->height},
                                               {.memory_type = FH_CU_MEMORYTYPE_DEVICE,
                                                .address = to,
                                                .context = ends.to,
                                                .pitch = rows->to_pitch,
                                                .height = rows->height},
                                               rows->width,
                                               rows->height,
                                               1};
    return fh_driver.cuMemcpy3DPeerAsync(&copy, stream);
}

static aclError copy_apart(const fh_cuda_stream *stream, const fh_transfer *rows)
{
    peers ends = {0};
    FH_TRY(find_peers(rows, &ends));
    if (ends.to && stream->capturing)
        return FH_NEEDS_HOST; /* a node of a graph has one context */
    CUdeviceptr to = (CUdeviceptr)rows->to, from = (CUdeviceptr)rows->from;
    if (rows->to_pitch == rows->width && rows->from_pitch == rows->width)
        return copy_run(stream->handle, ends, to, from, rows->width * rows->height);
    unsigned result = copy_rows(stream->handle, ends, rows);
    if (result != FH_CUDA_ERROR_INVALID_VALUE)
        return fh_cuda_status(result, ends.to ? "cuMemcpy3DPeerAsync" : "cuMemcpy2DAsync");
    /* It refuses pitches from 2 GiB, and may refuse any that it did not choose itself. */
    for (size_t row = 0; row < rows->height; row++)
        FH_TRY(copy_run(stream->handle, ends, to + row * rows->to_pitch, from + row * rows->from_pitch,
                        rows->width));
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
