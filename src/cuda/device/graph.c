/* Captured tasks as a CUDA graph. It is captured on a lane of its own, whose memory it keeps. The driver runs
   the launches of one graph in turn, so they can share that. */
#include <stdlib.h>

#include "base/log.h"
#include "cuda/device/backend.h"
#include "cuda/device/queue.h"
#include "runtime/device/arguments.h"
#include "runtime/device/settings.h"

typedef struct graph {
    const fh_task *tasks;
    size_t count;
    fh_cuda_lane lane;
    CUgraphExec executable;
    _Atomic(fh_cuda_queue *) reports_to;
} graph;

static aclError capture(graph *g)
{
    FH_TRY(FH_CU(cuStreamBeginCapture, g->lane.stream, FH_CU_STREAM_CAPTURE_MODE_RELAXED));
    aclError status = ACL_SUCCESS;
    for (size_t i = 0; i < g->count && !status; i++)
        status = g->tasks[i].kind == FH_TASK_HOST ? FH_NEEDS_HOST : fh_cuda_issue(&g->lane, &g->tasks[i]);
    CUgraph captured = NULL;
    unsigned ended = fh_driver.cuStreamEndCapture(g->lane.stream, &captured);
    if (!status && !(status = fh_cuda_status(ended, "cuStreamEndCapture")))
        status = FH_CU(cuGraphInstantiate, &g->executable, captured, 0);
    if (captured)
        fh_driver.cuGraphDestroy(captured);
    return status;
}

static aclError build(graph *g)
{
    FH_ON_DEVICE(g->lane.device);
    FH_TRY(FH_CU(cuStreamCreate, &g->lane.stream, FH_CU_STREAM_NON_BLOCKING));
    aclError status = capture(g);
    fh_driver.cuStreamDestroy(g->lane.stream);
    return status;
}

/* Without a graph the runtime submits each task, which is as right, and reports any failure in its place. */
aclError fh_cuda_graph_create(int device, const fh_task *tasks, size_t count, void **handle)
{
    if (!count || fh_config.tracing)
        return ACL_SUCCESS;
    graph *g = malloc(sizeof *g);
    if (!g)
        return fh_out_of_host_memory("aclmdlRICaptureEnd");
    *g = (graph){
        .tasks = tasks, .count = count, .lane = {.device = &fh_cuda_devices[device], .capturing = true}};
    aclError status = build(g);
    if (!status) {
        *handle = g;
        return ACL_SUCCESS;
    }
    fh_log(FH_LOG_WARNING, "a graph will be replayed task by task: %s",
           status == FH_NEEDS_HOST ? "it has work for the host" : fh_error_text());
    fh_cuda_graph_destroy(g);
    return ACL_SUCCESS;
}

static aclError launch(fh_cuda_queue *queue, graph *g)
{
    if (g->lane.guard && g->reports_to != queue) {
        FH_TRY(fh_cuda_adopt_guard(&queue->lane, g->lane.guard));
        g->reports_to = queue;
    }
    return FH_CU(cuGraphLaunch, g->executable, queue->lane.stream);
}

aclError fh_cuda_graph_submit(void *queue_handle, void *graph_handle)
{
    fh_cuda_queue *queue = queue_handle;
    graph *g = graph_handle;
    if (!fh_cpu_queue_empty(queue->front) || queue->lane.device != g->lane.device) {
        for (size_t i = 0; i < g->count; i++)
            FH_TRY(fh_cuda_submit(queue, &g->tasks[i]));
        return ACL_SUCCESS;
    }
    FH_ON_DEVICE(queue->lane.device);
    pthread_mutex_lock(&queue->turn);
    aclError status = launch(queue, g);
    pthread_mutex_unlock(&queue->turn);
    fh_cuda_count_task(queue);
    return status;
}

static aclError destroy_executable(const graph *g)
{
    FH_ON_DEVICE(g->lane.device);
    return FH_CU(cuGraphExecDestroy, g->executable);
}

void fh_cuda_graph_destroy(void *handle)
{
    graph *g = handle;
    if (g->executable)
        destroy_executable(g);
    fh_cuda_trim_scratch(&g->lane, 0);
    if (g->lane.guard)
        fh_staging_release(g->lane.guard);
    free(g);
}
