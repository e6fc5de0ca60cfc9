/* The map, find and random primitives: they set up a pipeline, and choose its pieces or tiles, and its
 * threads. */
#include "cpu/primitives/map.h"

#include <stdlib.h>
#include <string.h>

#include "aclnn/opdev/op_errno.h"
#include "base/error.h"
#include "cpu/walk/dense.h"
#include "plan/primitives/find.h"
#include "plan/primitives/random.h"

/* Whether a job that moves so many bytes finds them in no cache. */
static bool is_far(int64_t bytes)
{
    return bytes >= (4 << 20) && bytes >= fh_cpu_stream_threshold();
}

/* Streaming saves reading each line of the output before it is overwritten, unless it is read anyway. */
static bool can_stream(const fh_pipeline *j)
{
    /* Behind slow arithmetic, those reads cost nothing, whereas it would wait for streamed stores. */
    int cost = fh_signatures[j->params->kernel].cost;
    if (!j->table && !j->params->route[0].length && cost >= FH_COST_f32w && cost < FH_COST_c64)
        return false;
    const fh_view *out = j->views;
    int last = out->shape.rank - 1;
    for (int i = 1; i <= j->inputs; i++)
        if (j->views[i].data == out->data && j->views[i].offset == out->offset)
            return false;
    return last >= 0 && out->stride[last] == 1 && out->shape.dim[last] * fh_dtype_size(out->dtype) >= 1024;
}

static bool is_broadcast(const fh_view *view)
{
    bool repeats = false;
    for (int d = 0; d < view->shape.rank; d++)
        repeats |= view->stride[d] == 0;
    return repeats;
}

static int widest_on_route(const fh_route *route, int widest)
{
    if (route->length)
        widest = FH_MAX(widest, fh_buffered_size(fh_signatures[route->kernel[0]].in[0]));
    return FH_MAX(widest, fh_size_after(route, 1));
}

/* Whether the kernel can work on the rows of every operand where they are. */
static bool needs_no_buffer(const fh_pipeline *j)
{
    if (!j->loop || !j->first_input)
        return false;
    for (int v = 0; v <= j->inputs; v++) {
        const fh_view *view = &j->views[v];
        if (view->stride[view->shape.rank - 1] != 1 || j->params->route[v].length ||
            !fh_view_in_memory(view) || !fh_dtype_size(view->dtype))
            return false;
    }
    return true;
}

/* Far from the caches, pieces are as short as the calls for each allow. Otherwise they are as long as the
   buffers allow, since a pipelined kernel takes time to fill and drain. */
static void cut_pieces(fh_pipeline *j, int widest, int passes, bool far)
{
    int cost = fh_signatures[j->params->kernel].cost;
    bool fills = !j->loop && !fh_view_in_memory(&j->views[1]);
    int bytes = fills || passes > 2 ? 2048 : passes > 1 ? 1024 : 512;
    j->run = fh_sweep_run;
    j->items = fh_view_count(j->views);
    /* Longer kernels prefetch for themselves, in step with their arithmetic. */
    j->prefetch = far && cost < (passes > 1 ? FH_COST_f32w : FH_COST_f32);
    int longest = j->stream ? FH_TILE_BYTES / 2 : needs_no_buffer(j) ? 1 << 20 : FH_TILE_BYTES;
    j->piece = FH_MAX(64, (j->prefetch ? bytes : longest) / widest);
}

static void cut_tiles(fh_pipeline *j, int widest, int passes, bool large)
{
    /* Short tiles let streamed stores overlap with the loads and the arithmetic. */
    int64_t capacity = FH_TILE_BYTES / widest;
    fh_tiling_init(&j->tiling, j->views, j->first_input + j->inputs, capacity,
                   j->stream && passes < 3 ? capacity / 4 : capacity);
    if (j->stream)
        fh_tiling_align(&j->tiling, j->views);
    j->run = fh_pipeline_run;
    j->items = j->tiling.count;
    j->prefetch = large && (j->stream || j->tiling.transposed);
}

/* Divides the job into items, and returns about how many nanoseconds they would take one thread. `others` is
   the number of elements that other steps write to the same tensor. */
static double divide(fh_pipeline *j, int64_t others)
{
    int widest = 1, traffic = 0, distinct = 0, passes = j->loop != NULL;
    int64_t count = fh_view_count(j->views), whole = count + others;
    for (int v = 0; v < j->first_input + j->inputs; v++) {
        int size = fh_buffered_size(j->views[v].dtype);
        const fh_route *route = &j->params->route[1 - j->first_input + v];
        /* A scalar is cast before it fills a tile. */
        widest = j->views[v].slot == FH_SLOT_SCALAR ? FH_MAX(widest, fh_size_after(route, size))
                                                    : widest_on_route(route, FH_MAX(widest, size));
        passes +=
            j->views[v].slot == FH_SLOT_SCALAR ? 0 : route->length + (j->views[v].slot == FH_SLOT_INDEX);
        traffic += fh_view_in_memory(&j->views[v]) ? size : 0;
        distinct += fh_view_in_memory(&j->views[v]) && !is_broadcast(&j->views[v]) ? size : 0;
    }
    j->stream = j->first_input && is_far(whole * fh_dtype_size(j->views->dtype)) && can_stream(j);
    double each = 0.012 * traffic + 0.05 * passes + 0.1 * fh_signatures[j->params->kernel].cost;
    if (fh_sweep_suits(j)) {
        cut_pieces(j, widest, passes, is_far(whole * distinct * 3 / 4));
    } else {
        cut_tiles(j, widest, passes, whole * traffic > (4 << 20));
        each += (j->tiling.listed || j->tiling.transposed ? 0.3 : 0) + (j->random ? 0.5 : 0);
    }
    return each * (double)count;
}

static void run_items(void *shared, int64_t begin, int64_t end, int thread)
{
    fh_pipeline *j = shared;
    j->run(j, begin, end, thread);
    if (j->stream)
        fh_cpu_stream_end();
}

static void run(fh_pipeline *j)
{
    int threads = fh_threads_for(divide(j, 0));
    fh_parallel(threads, j->items, run_items, j);
}

static aclError prepare(fh_pipeline *j, const fh_plan *plan, const fh_step *step, int first_input)
{
    j->views = step->view + 1 - first_input;
    j->params = fh_step_params(step);
    j->inputs = step->inputs;
    j->first_input = first_input;
    j->loop = fh_cpu_loop(j->params->kernel);
    j->table = NULL;
    j->random = false;
    atomic_init(&j->found, false);
    if (j->params->rounded == ACL_DT_UNDEFINED)
        return ACL_SUCCESS;
    j->loop = fh_cpu_look_up;
    j->table = fh_cpu_half_table(j->params->kernel, j->params->rounded);
    return j->table ? ACL_SUCCESS : fh_fail(ACL_ERROR_BAD_ALLOC, "%s: out of host memory", plan->name);
}

/* Small dense operands of the kernel's own dtypes need no tiles. */
static bool run_at_once(const fh_pipeline *j)
{
    enum { SMALL = 4096 };
    const void *starts[FH_MAX_OPERANDS] = {NULL, NULL, j->table};
    if (j->views->shape.rank != 1 || j->views->shape.dim[0] > SMALL || !needs_no_buffer(j))
        return false;
    for (int v = 0; v <= j->inputs; v++)
        starts[v] = fh_view_start(&j->views[v]);
    j->loop(j->views->shape.dim[0], (void *)starts[0], starts + 1);
    return true;
}

aclError fh_cpu_map(const fh_plan *plan, const fh_step *step)
{
    fh_pipeline j;
    FH_TRY(prepare(&j, plan, step, 1));
    if (!run_at_once(&j))
        run(&j);
    return ACL_SUCCESS;
}

typedef struct group {
    fh_pipeline *members;
    int count;
    int64_t slabs;
} group;

/* Each map sweeps its output in order of address, so equal fractions of their items lie close together. */
static void run_slabs(void *shared, int64_t begin, int64_t end, int thread)
{
    const group *g = shared;
    for (int64_t slab = begin; slab < end; slab++)
        for (fh_pipeline *j = g->members; j < g->members + g->count; j++) {
            __int128 items = j->items;
            int64_t first = (int64_t)(items * slab / g->slabs),
                    last = (int64_t)(items * (slab + 1) / g->slabs);
            if (first < last)
                j->run(j, first, last, thread);
        }
    fh_cpu_stream_end();
}

aclError fh_cpu_maps_side_by_side(const fh_plan *plan, const fh_step *first, int count)
{
    enum { SLAB_BYTES = 96 << 10, SHARE_BYTES = 8 << 10 };
    int64_t bytes = 0;
    const fh_step *step = first;
    for (int i = 0; i < count; i++, step = fh_step_next(step))
        bytes += fh_view_count(step->view) * fh_buffered_size(step->view->dtype);
    group g = {NULL, count, bytes / FH_MAX(SLAB_BYTES, count * SHARE_BYTES)};
    if (g.slabs >= 4)
        g.members = malloc(count * sizeof *g.members);

    int64_t written = 0;
    if (g.members)
        FH_FOR_STEPS (other, plan)
            written += other->view->slot == first->view->slot ? fh_view_count(other->view) : 0;

    double nanoseconds = 0;
    aclError status = ACL_SUCCESS;
    step = first;
    for (int i = 0; i < count && status == ACL_SUCCESS; i++, step = fh_step_next(step)) {
        status = g.members ? prepare(&g.members[i], plan, step, 1) : fh_cpu_map(plan, step);
        if (g.members)
            nanoseconds += divide(&g.members[i], written - fh_view_count(step->view));
    }
    if (g.members && status == ACL_SUCCESS)
        fh_parallel(fh_threads_for(nanoseconds), g.slabs, run_slabs, &g);
    free(g.members);
    return status;
}

aclError fh_cpu_find(const fh_plan *plan, const fh_step *step)
{
    const fh_find_params *params = fh_step_params(step);
    fh_pipeline j;
    FH_TRY(prepare(&j, plan, step, 0));
    run(&j);
    if (j.found && params->failure)
        return fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: %s %s", plan->name, step->view[1].name, params->failure);
    *fh_view_start(step->view) = (char)(j.found != params->invert);
    return ACL_SUCCESS;
}

static uint64_t read_word(const fh_view *view)
{
    uint64_t word;
    memcpy(&word, fh_view_in_memory(view) ? fh_view_start(view) : (const char *)&view->value, sizeof word);
    return word;
}

aclError fh_cpu_random(const fh_plan *plan, const fh_step *step)
{
    const fh_random_params *params = fh_step_params(step);
    fh_pipeline j;
    FH_TRY(prepare(&j, plan, step, 1));
    j.inputs -= 2;
    j.random = true;
    j.seed = read_word(&step->view[j.inputs + 1]);
    j.offset = read_word(&step->view[j.inputs + 2]) + params->offset;
    run(&j);
    return ACL_SUCCESS;
}
