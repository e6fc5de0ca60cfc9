#include "plan/primitives/scan.h"

#include <stdlib.h>

#include "cuda/jit/compiler.h"
#include "cuda/jit/job.h"

enum { PACK, LANES };
enum { SCAN, ELEMENT };
enum { ADD_PARTS, RUN };
static const fh_cuda_family family = {"scan", {"add_parts", "scan"}, {"PACK", "LANES"}, {"SCAN", "ELEMENT"}};

enum {
    ITEMS = 8,
    MOST_PARTS = 512,
    LEAST_CHUNKS = 2,
    SHORT_LINE = 4 * ITEMS,
    SHORTEST_CUT = 256,
    LARGEST_TOTAL = 16
};

static const char *const scans[] = {[FH_SUM] = "sum_scan",
                                    [FH_PRODUCT] = "product_scan",
                                    [FH_MAXIMUM] = "maximum_scan",
                                    [FH_MINIMUM] = "minimum_scan"};

static int choose_lanes(const fh_view *in, int64_t lines)
{
    int last = in->shape.rank - 1;
    bool side_by_side =
        last > 0 && lines >= FH_CUDA_WARP && llabs(in->stride[last - 1]) < llabs(in->stride[last]);
    if (side_by_side || fh_view_count(in) <= 2 * FH_CUDA_THREADS || in->shape.dim[last] <= SHORT_LINE ||
        !fh_cuda_has_cub())
        return 1;
    bool warps_suffice =
        in->shape.dim[last] <= FH_CUDA_THREADS * ITEMS / 2 || lines * FH_CUDA_WARP >= FH_CUDA_CROWD;
    return warps_suffice ? FH_CUDA_WARP : FH_CUDA_THREADS;
}

static bool append_route(fh_route *route, const fh_route *more)
{
    if (route->length + more->length > FH_COUNT(route->kernel))
        return false;
    for (int k = 0; k < more->length; k++)
        route->kernel[route->length++] = more->kernel[k];
    return true;
}

static aclError add_operands(fh_cuda_job *job, const fh_step *step, int pack)
{
    const fh_scan_params *params = fh_step_params(step);
    int last = step->view->shape.rank - 1;
    aclDataType total = params->total;
    if (params->reducer == FH_SUM || params->reducer == FH_PRODUCT)
        total = total == ACL_INT32 ? ACL_UINT32 : total == ACL_INT64 ? ACL_UINT64 : total;
    else if (step->view->shape.dim[last] > INT32_MAX)
        total = fh_dtype_in(total, FH_FLOATS) ? ACL_DOUBLE : ACL_INT64;
    fh_route from_in = params->from_in, from_start = params->from_start, to_out = {0};
    if (!fh_route_extend(&from_in, params->element, total) ||
        !fh_route_extend(&from_start, params->total, total) ||
        !fh_route_extend(&to_out, total, params->element) || !append_route(&to_out, &params->to_out))
        return FH_NEEDS_HOST;
    job->recipe.word[SCAN] = scans[params->reducer];
    job->recipe.word[ELEMENT] = fh_cuda_type_name(total);
    fh_cuda_add_operand(job, &step->view[FH_SCAN_OUT], &to_out, last, pack);
    fh_cuda_add_operand(job, &step->view[FH_SCAN_POSITIONS], &params->to_positions, last, pack);
    fh_cuda_add_input(job, &step->view[FH_SCAN_IN], &from_in, last, pack);
    fh_cuda_add_input(job, &step->view[FH_SCAN_START], &from_start, last, 1);
    return ACL_SUCCESS;
}

aclError fh_cuda_scan(fh_cuda_stream *stream, const fh_step *step)
{
    const fh_scan_params *params = fh_step_params(step);
    const fh_view *in = &step->view[FH_SCAN_IN];
    int last = in->shape.rank - 1, pack = FH_MIN(fh_cuda_longest_pack(in, 1), ITEMS);
    int64_t length = in->shape.dim[last], count = fh_view_count(in), lines = count / length;
    /* Regrouped factors could be rounded where the running product is exact. */
    bool in_order = params->reducer == FH_PRODUCT && params->total == ACL_DOUBLE;
    int lanes = in_order ? 1 : choose_lanes(in, lines);
    if (count <= FH_CUDA_SMALL || length % pack || !fh_cuda_packs(in, last, pack))
        pack = 1;

    fh_cuda_job job;
    fh_cuda_begin(&job, stream, &family, &in->shape);
    FH_TRY(add_operands(&job, step, pack));
    job.recipe.cub = lanes == 1 ? NULL : lanes == FH_CUDA_WARP ? "warp/warp_scan" : "block/block_scan";
    job.recipe.setting[PACK] = pack;
    job.recipe.setting[LANES] = lanes;

    int64_t chunk = lanes * ITEMS, blocks = FH_CEIL_DIV(lines, FH_CUDA_THREADS / lanes);
    int64_t parts =
        FH_MIN(FH_MIN(FH_CUDA_CROWD / (lines * lanes), MOST_PARTS), length / (chunk * LEAST_CHUNKS));
    bool cut = !in_order && parts >= 4 && length >= SHORTEST_CUT; /* it costs a second launch */
    fh_cuda_arguments *arguments = &job.arguments;
    arguments->count = lines;
    arguments->length = length;
    arguments->scan.part_length = cut ? FH_ROUND_UP(FH_CEIL_DIV(length, parts), chunk) : length;
    arguments->parts = (int)FH_CEIL_DIV(length, arguments->scan.part_length);
    if (arguments->parts > 1) {
        FH_TRY(fh_cuda_scratch(stream, lines * arguments->parts * LARGEST_TOTAL, &arguments->scratch));
        FH_TRY(fh_cuda_launch(&job, ADD_PARTS, blocks, FH_CUDA_THREADS));
    }
    return fh_cuda_launch(&job, RUN, blocks, FH_CUDA_THREADS);
}
