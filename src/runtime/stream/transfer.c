/* Copies and fills. As in CANN, the pointers decide a copy's direction, whatever its `kind` says. */
#include "runtime/device/arguments.h"
#include "runtime/device/checker.h"
#include "runtime/graph/graph.h"
#include "runtime/memory/memory.h"

/* A transfer as a client asks for it. */
typedef struct request {
    fh_task task;
    aclrtMemcpyKind kind;
    bool asynchronous;
    aclrtStream stream;
    fh_place to, from; /* found by admit */
} request;

static aclError admit_rows(const fh_task *task, const char *argument, const char *base, size_t pitch,
                           fh_place *place)
{
    const fh_transfer *transfer = &task->transfer;
    size_t size = 0;
    if (__builtin_mul_overflow(transfer->height - 1, pitch, &size) ||
        __builtin_add_overflow(size, transfer->width, &size) || size > FH_MAX_ELEMENTS)
        return fh_fail(ACL_ERROR_RT_PARAM_INVALID, "%s: %s spans more than 2^48 bytes", task->name, argument);
    fh_memory_use use = {task->name, argument, ACL_ERROR_RT_PARAM_INVALID,
                         task->kind == FH_TASK_FILL ? FH_NEEDS_REACHABLE : FH_NEEDS_ANY};
    return fh_memory_admit(&use, base, (fh_span){0, (int64_t)size}, place);
}

static aclError admit(request *asked)
{
    const fh_task *task = &asked->task;
    if (task->kind == FH_TASK_FILL)
        return admit_rows(task, "devPtr", task->transfer.to, 0, &asked->to);
    FH_TRY(admit_rows(task, "dst", task->transfer.to, task->transfer.to_pitch, &asked->to));
    FH_TRY(admit_rows(task, "src", task->transfer.from, task->transfer.from_pitch, &asked->from));
    return fh_config.checking ? fh_check_direction(task, asked->kind, asked->to, asked->from) : ACL_SUCCESS;
}

/* Memory that the runtime did not allocate is pageable, unless the client says that it is the device's. */
static bool touches_pageable(const request *asked)
{
    if (asked->task.kind == FH_TASK_FILL ||
        (asked->kind == ACL_MEMCPY_DEVICE_TO_DEVICE && asked->to == asked->from))
        return false;
    return asked->to == FH_PLACE_PAGEABLE || asked->from == FH_PLACE_PAGEABLE;
}

static aclError transfer_in_stream(request *asked)
{
    const char *call = asked->task.name;
    if (asked->task.kind == FH_TASK_COPY && asked->kind == ACL_MEMCPY_HOST_TO_HOST)
        return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                       "%s: kind is ACL_MEMCPY_HOST_TO_HOST, which only aclrtMemcpy takes", call);
    fh_stream *stream = NULL;
    FH_TRY(fh_find_stream(call, asked->stream, &stream));
    FH_TRY(admit(asked));
    bool blocks = touches_pageable(asked);
    if (blocks)
        FH_TRY(fh_capture_allows(call));
    FH_TRY(fh_submit(stream, &asked->task));
    return blocks && !stream->capture ? fh_stream_wait(call, stream, -1) : ACL_SUCCESS;
}

static aclError transfer(request *asked)
{
    if (asked->asynchronous)
        return transfer_in_stream(asked);
    fh_context *context = NULL;
    FH_TRY(fh_current_context(asked->task.name, &context));
    FH_TRY(fh_capture_allows(asked->task.name));
    FH_TRY(admit(asked));
    return fh_transfer_now(context->device, &asked->task);
}

static aclError check_copy(const char *call, const void *dst, const void *src, aclrtMemcpyKind kind,
                           int first_kind, int last_kind)
{
    if (!dst || !src)
        return fh_null_argument(call, dst ? "src" : "dst");
    if ((int)kind < first_kind || (int)kind > last_kind)
        return fh_fail(ACL_ERROR_INVALID_PARAM, "%s: kind is %d; it must be from %d to %d", call, kind,
                       first_kind, last_kind);
    return ACL_SUCCESS;
}

static aclError copy(const char *call, void *dst, size_t room, const void *src, size_t count, request asked)
{
    if (!count)
        return ACL_SUCCESS;
    FH_TRY(check_copy(call, dst, src, asked.kind, ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE));
    if (count > room)
        return fh_fail(ACL_ERROR_RT_PARAM_INVALID, "%s: count is %zu; it must be at most destMax, %zu", call,
                       count, room);
    if (dst == src)
        return ACL_SUCCESS;
    asked.task = (fh_task){FH_TASK_COPY, call, .transfer = {dst, src, count, 1, count, count, 0}};
    return transfer(&asked);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind)
{
    return copy(__func__, dst, destMax, src, count, (request){.kind = kind});
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream)
{
    return copy(__func__, dst, destMax, src, count,
                (request){.kind = kind, .asynchronous = true, .stream = stream});
}

static aclError copy_rows(const char *call, fh_transfer rows, request asked)
{
    if (!rows.width || !rows.height)
        return ACL_SUCCESS;
    FH_TRY(check_copy(call, rows.to, rows.from, asked.kind, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEFAULT));
    if (rows.width > rows.to_pitch || rows.width > rows.from_pitch)
        return fh_fail(ACL_ERROR_INVALID_PARAM,
                       "%s: width is %zu; it must be at most dpitch, %zu, and spitch, %zu", call, rows.width,
                       rows.to_pitch, rows.from_pitch);
    if (rows.height == 1)
        rows.to_pitch = rows.from_pitch = rows.width;
    asked.task = (fh_task){FH_TASK_COPY, call, .transfer = rows};
    return transfer(&asked);
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
                       aclrtMemcpyKind kind)
{
    return copy_rows(__func__, (fh_transfer){dst, src, width, height, dpitch, spitch, 0},
                     (request){.kind = kind});
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream)
{
    return copy_rows(__func__, (fh_transfer){dst, src, width, height, dpitch, spitch, 0},
                     (request){.kind = kind, .asynchronous = true, .stream = stream});
}

static aclError fill(const char *call, void *address, size_t room, int32_t value, size_t count, request asked)
{
    if (!count)
        return ACL_SUCCESS;
    if (!address)
        return fh_null_argument(call, "devPtr");
    if (count > room)
        return fh_fail(ACL_ERROR_RT_PARAM_INVALID, "%s: count is %zu; it must be at most maxCount, %zu", call,
                       count, room);
    asked.task = (fh_task){FH_TASK_FILL, call, .transfer = {address, NULL, count, 1, count, 0, value}};
    return transfer(&asked);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    return fill(__func__, devPtr, maxCount, value, count, (request){0});
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream)
{
    return fill(__func__, devPtr, maxCount, value, count, (request){.asynchronous = true, .stream = stream});
}
