/* The CPU back end: one device, and how it runs each kind of task. */
#include "base/error.h"
#include "base/thread.h"
#include "cpu/device/memory.h"
#include "cpu/device/run.h"
#include "runtime/device/settings.h"
#include "runtime/stream/queue.h"
#include "runtime/stream/trace.h"

#include <string.h>
#include <unistd.h>

static aclError open_cpu(int *device_count)
{
    *device_count = 1;
    return ACL_SUCCESS;
}

static aclError attribute(int device, aclrtDevAttr wanted, int64_t *value)
{
    size_t free = 0, total = 0;
    switch (wanted) {
    case ACL_DEV_ATTR_AICPU_CORE_NUM:
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM:
    case ACL_DEV_ATTR_VECTOR_CORE_NUM:
        *value = fh_cpu_threads();
        return ACL_SUCCESS;
    case ACL_DEV_ATTR_WARP_SIZE:
        *value = 1;
        return ACL_SUCCESS;
    case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
        fh_cpu_memory_info(device, &free, &total);
        *value = (int64_t)total;
        return ACL_SUCCESS;
    case ACL_DEV_ATTR_L2_CACHE_SIZE:
        *value = sysconf(_SC_LEVEL2_CACHE_SIZE);
        *value = *value < 0 ? 0 : *value;
        return ACL_SUCCESS;
    }
    return fh_fail(ACL_ERROR_INVALID_PARAM,
                   "aclrtGetDeviceInfo: attr is %d; it must be 1, 101, 102, 201, 202, 301 or 302", wanted);
}

/* The plan may be a graph's, and running elsewhere too, so it is a clone that gets bound. */
static aclError run_with_staging(const fh_task *task)
{
    fh_task own;
    FH_TRY(fh_task_clone(&own, task));
    void *staging = NULL;
    aclError status = fh_staging_acquire(task->name, 0, own.plan->staging, &staging);
    if (!status) {
        fh_plan_bind(own.plan, FH_SLOT_STAGING, staging);
        status = fh_cpu_run(own.plan);
        fh_staging_release(staging);
    }
    fh_task_release(&own);
    return status;
}

static void copy_row(char *to, const char *from, size_t size)
{
    uintptr_t distance = to > from ? (uintptr_t)to - (uintptr_t)from : (uintptr_t)from - (uintptr_t)to;
    if (distance < size)
        memmove(to, from, size);
    else
        fh_cpu_copy_bytes(to, from, size);
}

/* Rows go in the order that lets overlapping ranges of one pitch come out right. */
static void copy_rows(const fh_transfer *rows)
{
    if (rows->to_pitch == rows->width && rows->from_pitch == rows->width) {
        copy_row(rows->to, rows->from, rows->width * rows->height);
        return;
    }
    for (size_t i = 0; i < rows->height; i++) {
        size_t row = rows->to > rows->from ? rows->height - 1 - i : i;
        copy_row(rows->to + row * rows->to_pitch, rows->from + row * rows->from_pitch, rows->width);
    }
}

static __attribute__((noinline)) aclError run_any_task(unsigned track, const fh_task *task)
{
    int64_t start = fh_config.tracing ? fh_now() : 0;
    aclError status = ACL_SUCCESS;
    switch (task->kind) {
    case FH_TASK_PLAN:
        status = task->plan->staging ? run_with_staging(task) : fh_cpu_run(task->plan);
        break;
    case FH_TASK_COPY:
        copy_rows(&task->transfer);
        break;
    case FH_TASK_FILL:
        fh_cpu_set_bytes(task->transfer.to, task->transfer.value, task->transfer.width);
        break;
    case FH_TASK_HOST:
        status = fh_host_call_run(&task->host);
        break;
    }
    if (fh_config.tracing)
        fh_trace_task(track, task, start, fh_now());
    return status;
}

aclError fh_cpu_run_task(unsigned track, const fh_task *task)
{
    if (task->kind == FH_TASK_PLAN && !task->plan->staging && !fh_config.tracing)
        return fh_cpu_run(task->plan);
    return run_any_task(track, task);
}

static aclError transfer_now(int device, const fh_task *task)
{
    (void)device;
    return run_any_task(FH_HOST_TRACK, task);
}

static aclError unmap_when_idle(const fh_memory *reserved, size_t offset, size_t size)
{
    fh_cpu_drain();
    return fh_cpu_unmap_memory(reserved, offset, size);
}

const fh_backend fh_cpu_backend = {
    /* The FFT in f64 is quadratic. A chunk fits the second-level cache. */
    .limits = {.longest_fft = 1 << 27, .longest_double_fft = 1 << 14, .chunk_elements = 1 << 18},
    .runs_on_host_memory = true,
    .open = open_cpu,
    .attribute = attribute,
    .memory_info = fh_cpu_memory_info,
    .allocate = fh_cpu_allocate,
    .release = fh_cpu_release,
    .map = fh_cpu_map_memory,
    .unmap = unmap_when_idle,
    .submitted = fh_cpu_submitted,
    .finished = fh_cpu_finished,
    .queue_create = fh_cpu_queue_create,
    .queue_destroy = fh_cpu_queue_destroy,
    .submit = fh_cpu_submit,
    .transfer_now = transfer_now,
    .queue_wait = fh_cpu_queue_wait,
    .device_wait = fh_cpu_device_wait,
    .event_create = fh_cpu_event_create,
    .event_destroy = fh_cpu_event_destroy,
    .event_record = fh_cpu_event_record,
    .queue_wait_event = fh_cpu_queue_wait_event,
    .event_wait = fh_cpu_event_wait,
    .event_elapsed = fh_cpu_event_elapsed,
};
