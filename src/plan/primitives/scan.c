#include "plan/primitives/scan.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "plan/primitive.h"

static bool is_arithmetic(fh_reducer reducer)
{
    return reducer == FH_SUM || reducer == FH_PRODUCT;
}

static aclDataType element_for(aclDataType dtype)
{
    if (fh_dtype_kind(dtype) > FH_KIND_INTEGER)
        return fh_widened(dtype);
    return fh_dtype_size(dtype) == 8 || dtype == ACL_UINT32 ? ACL_INT64 : ACL_INT32;
}

static aclDataType total_for(fh_reducer reducer, aclDataType element)
{
    if (!is_arithmetic(reducer) || fh_dtype_in(element, FH_INTEGERS))
        return element;
    return fh_dtype_in(element, FH_COMPLEXES) ? ACL_COMPLEX128 : ACL_DOUBLE;
}

/* -0 is the one number that changes no sum. Infinities saturate to the ends of the integers. */
static fh_view identity_of(fh_reducer reducer)
{
    static const double identities[] = {
        [FH_SUM] = -0.0, [FH_PRODUCT] = 1, [FH_MAXIMUM] = -INFINITY, [FH_MINIMUM] = INFINITY};
    return fh_view_real(identities[reducer]);
}

static void add_step(fh_plan *plan, fh_reducer reducer, const fh_view *views)
{
    const fh_view *out = &views[FH_SCAN_OUT], *positions = &views[FH_SCAN_POSITIONS];
    if (fh_view_count(out) == 0)
        return;
    fh_scan_params params = {.reducer = reducer, .element = element_for(out->dtype)};
    params.total = total_for(reducer, params.element);
    if (!fh_route_extend(&params.from_in, views[FH_SCAN_IN].dtype, out->dtype) ||
        !fh_route_extend(&params.from_in, out->dtype, params.element) ||
        !fh_route_extend(&params.from_start, views[FH_SCAN_START].dtype, params.total) ||
        !fh_route_extend(&params.to_out, params.element, out->dtype) ||
        !fh_route_extend(&params.to_positions, ACL_INT64, positions->dtype))
        fh_plan_fail(plan, "no cast joins the dtypes of a scan");
    const fh_view *list[] = {out, positions, &views[FH_SCAN_IN], &views[FH_SCAN_START]};
    fh_step *step = fh_plan_add(plan, FH_PRIMITIVE_scan, 2, 2, list, &params, sizeof params);
    if (step)
        step->in_place = true;
}

enum { PARTS = 32 };

/* Whether a large scan has too few lines to occupy many threads. Lines side by side are worked on
   together. */
static bool should_split(const fh_view *in)
{
    int last = in->shape.rank - 1;
    int64_t count = fh_view_count(in), lines = count / in->shape.dim[last];
    if (last > 0 && llabs(in->stride[last - 1]) < llabs(in->stride[last]))
        lines /= FH_MIN(in->shape.dim[last - 1], 256);
    return count >= 1 << 21 && lines < 4 && in->shape.rank < FH_MAX_RANK;
}

/* The view's first PARTS * length steps in its last dimension, with the parts as a new first dimension. */
static fh_view in_parts(const fh_view *view, int64_t length)
{
    int last = view->shape.rank - 1;
    fh_view parts = fh_view_slice(view, last, 0, length, 1);
    parts = fh_view_unsqueeze(&parts, 0);
    parts.shape.dim[0] = PARTS;
    parts.stride[0] = view->stride[last] * length;
    return parts;
}

/* Adds up equal parts of each line, scans their totals, and starts each part, and the rest, from those. */
static void sum_in_parts(fh_plan *plan, const fh_view *views)
{
    int last = views[0].shape.rank - 1;
    int64_t whole = views[0].shape.dim[last], length = whole / PARTS;
    fh_view parts[FH_SCAN_VIEWS], rest[FH_SCAN_VIEWS];
    for (int v = 0; v < FH_SCAN_VIEWS; v++) {
        parts[v] = in_parts(&views[v], length);
        rest[v] = fh_view_slice(&views[v], last, PARTS * length, whole - PARTS * length, 1);
    }
    fh_shape shape = fh_reduced_shape(&parts[0].shape, 2U << last, true);
    shape.dim[0] = PARTS + 1;
    fh_view starts = fh_plan_temp(plan, total_for(FH_SUM, element_for(views[FH_SCAN_OUT].dtype)), &shape);
    fh_view first = fh_view_select(&starts, 0, 0), later = fh_view_slice(&starts, 0, 1, PARTS, 1);
    fh_view identity = identity_of(FH_SUM);
    fh_copy(plan, &first, &identity);
    fh_reduce(plan, FH_SUM, starts.dtype, &later, &parts[FH_SCAN_IN], 2U << last);
    fh_scan(plan, FH_SUM, &later, NULL, &later, 0);

    fh_view earlier = fh_view_slice(&starts, 0, 0, PARTS, 1), final = fh_view_select(&starts, 0, PARTS);
    parts[FH_SCAN_START] = fh_view_expand(&earlier, &parts[0].shape);
    rest[FH_SCAN_START] = fh_view_expand(&final, &rest[0].shape);
    add_step(plan, FH_SUM, parts);
    add_step(plan, FH_SUM, rest);
}

void fh_scan(fh_plan *plan, fh_reducer reducer, const fh_view *out, const fh_view *positions,
             const fh_view *in, int dim)
{
    if (fh_view_count(out) == 0)
        return;
    fh_view views[FH_SCAN_VIEWS] = {*out, positions ? *positions : fh_view_integer(0), *in,
                                    identity_of(reducer)};
    views[FH_SCAN_POSITIONS].shape = views[FH_SCAN_START].shape = out->shape;
    if (fh_should_reorder(out, in)) {
        fh_copy(plan, out, in);
        views[FH_SCAN_IN] = *out;
    }
    fh_views_line_up(views, FH_SCAN_VIEWS, &views[FH_SCAN_IN], dim);
    /* Floats would not carry on in one part from just where the last one ended. */
    if (reducer == FH_SUM && fh_dtype_in(out->dtype, FH_INTEGERS) && in->dtype == out->dtype &&
        should_split(&views[FH_SCAN_IN]))
        sum_in_parts(plan, views);
    else
        add_step(plan, reducer, views);
}
