/* Captured tasks as a CUDA graph. It is captured on a stream of its own, whose memory it keeps. The driver
   runs the launches of one graph in turn, so they can share that. */
#include <stdlib.h>

#include "base/log.h"
#include "cuda/device/backend.h"
#include "cuda/device/stream.h"
#include "runtime/device/arguments.h"

typedef struct graph {
    fh_cuda_stream stream;
    CUgraphExec executable;
    _Atomic(fh_cuda_stream *) reports_to;
} graph;

static aclError capture(graph *g, const fh_task *tasks, size_t count)
{
    FH_TRY(FH_CU(cuStreamBeginCapture, g->stream.handle, FH_CU_STREAM_CAPTURE_MODE_RELAXED));
    aclError status = ACL_SUCCESS;
    for (size_t i = 0; i < count && !status; i++)
        status = tasks[i].kind == FH_TASK_HOST ? FH_NEEDS_HOST : fh_cuda_issue(&g->stream, &tasks[i]);
    CUgraph captured = NULL;
    unsigned ended = fh_driver.cuStreamEndCapture(g->stream.handle, &captured);
    if (!status && !(status = fh_cuda_status(ended, "cuStreamEndCapture")))
        status = FH_CU(cuGraphInstantiate, &g->executable, captured, 0);
    if (captured)
        fh_driver.cuGraphDestroy(captured);
    return status;
}

static aclError build(graph *g, const fh_task *tasks, size_t count)
{
    FH_ON_DEVICE(g->stream.device);
    FH_TRY(FH_CU(cuStreamCreate, &g->stream.handle, FH_CU_STREAM_NON_BLOCKING));
    aclError status = capture(g, tasks, count);
    fh_driver.cuStreamDestroy(g->stream.handle);
    return status;
}

/* Without a graph the runtime submits each task, which is as right, and reports any failure in its place. */
aclError fh_cuda_graph_create(int device, const fh_task *tasks, size_t count, void **handle)
{
    if (!count)
        return ACL_SUCCESS;
    graph *g = malloc(sizeof *g);
    if (!g)
        return fh_out_of_host_memory("aclmdlRICaptureEnd");
    *g = (graph){.stream = {.device = &fh_cuda_devices[device], .capturing = true}};
    aclError status = build(g, tasks, count);
    if (!status) {
        *handle = g;
        return ACL_SUCCESS;
    }
    fh_log(FH_LOG_WARNING, "a graph will be replayed task by task: %s",
           status == FH_NEEDS_HOST ? "it has work for the host" : fh_error_text());
    fh_cuda_graph_destroy(g);
    return ACL_SUCCESS;
}

aclError fh_cuda_graph_run(void *stream_handle, void *graph_handle)
{
    fh_cuda_stream *stream = stream_handle;
    graph *g = graph_handle;
    FH_ON_DEVICE(stream->device);
    if (g->stream.guard && g->reports_to != stream) {
        FH_TRY(fh_cuda_adopt_guard(stream, g->stream.guard));
        g->reports_to = stream;
    }
    return FH_CU(cuGraphLaunch, g->executable, stream->handle);
}

static aclError destroy_executable(const graph *g)
{
    FH_ON_DEVICE(g->stream.device);
    return FH_CU(cuGraphExecDestroy, g->executable);
}

void fh_cuda_graph_destroy(void *handle)
{
    graph *g = handle;
    if (g->executable)
        destroy_executable(g);
    fh_cuda_trim_scratch(&g->stream, 0);
    if (g->stream.guard)
        fh_staging_release(g->stream.guard);
    free(g);
}
