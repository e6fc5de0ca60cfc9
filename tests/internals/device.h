/* Plans on the device that FOOTHILL_DEVICE names, so that a test serves both back ends. */
#pragma once

#include <string.h>

#include "acl/acl.h"
#include "base/thread.h"
#include "internals.h"
#include "runtime/device/backend.h"
#include "runtime/device/settings.h"

static inline bool on_gpu(void)
{
    return fh_config.backend == &fh_cuda_backend;
}

/* Zeros that both the host and the device reach. aclrtFreeHost frees them. */
static inline void *shared_memory(size_t size)
{
    void *address = NULL;
    SUCCEEDS(aclrtMallocHost(&address, size));
    memset(address, 0, size);
    return address;
}

/* Runs it to its end, and releases it. */
static inline void run_on_device(fh_plan *plan)
{
    static void *stream;
    const fh_async *async = fh_config.backend->async;
    assert_false(plan->failed);
    if (async && !stream)
        SUCCEEDS(async->stream_create(0, &stream));
    SUCCEEDS(
        fh_config.backend->run(stream, &(fh_task){.kind = FH_TASK_PLAN, .name = plan->name, .plan = plan}));
    if (async)
        SUCCEEDS(async->wait(stream, FH_NEVER));
    fh_plan_release(plan);
}
