#include "plan/primitives/reduce.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "plan/primitive.h"

fh_shape fh_reduced_shape(const fh_shape *shape, unsigned dims, bool keep)
{
    fh_shape reduced = {0};
    for (int d = 0; d < shape->rank; d++)
        if (keep || !(dims >> d & 1))
            reduced.dim[reduced.rank++] = dims >> d & 1 ? 1 : shape->dim[d];
    return reduced;
}

int64_t fh_reduced_length(const fh_shape *shape, unsigned dims)
{
    int64_t length = 1;
    for (int d = 0; d < shape->rank; d++)
        length *= dims >> d & 1 ? shape->dim[d] : 1;
    return length;
}

static bool finds_position(fh_reducer reducer)
{
    return reducer == FH_ARGMAX || reducer == FH_ARGMIN;
}

static bool picks_element(fh_reducer reducer)
{
    return reducer == FH_MAXIMUM || reducer == FH_MINIMUM || reducer == FH_EXTREMES ||
           finds_position(reducer);
}

static aclDataType integer_element(const fh_reduction *r, fh_reducer reducer, aclDataType dtype,
                                   int64_t length)
{
    if (finds_position(reducer))
        return fh_dtype_size(dtype) == 8 || dtype == ACL_UINT32 || length > INT32_MAX ? ACL_INT64 : ACL_INT32;
    if (picks_element(reducer))
        return dtype == ACL_BOOL ? ACL_UINT8 : dtype;
    if (r->divides || r->finish || (reducer != FH_SUM && reducer != FH_PRODUCT))
        return ACL_DOUBLE;
    return fh_dtype_size(dtype) == 8 ? ACL_INT64 : ACL_INT32;
}

/* The dtype in which elements of `dtype` reach the fold. */
static aclDataType element_for(const fh_reduction *r, fh_reducer reducer, aclDataType dtype, int64_t length)
{
    if (fh_dtype_in(dtype, FH_COMPLEXES)) {
        if (reducer == FH_ANY || reducer == FH_ALL)
            return ACL_BOOL;
        return reducer == FH_SUM ? fh_widened(dtype) : ACL_COMPLEX128;
    }
    if (reducer == FH_ANY || reducer == FH_ALL)
        return dtype;
    if (!fh_dtype_in(dtype, FH_FLOATS))
        return integer_element(r, reducer, dtype, length);
    if (finds_position(reducer) && length > INT32_MAX)
        return ACL_DOUBLE;
    bool takes_halves = reducer == FH_SUM || (picks_element(reducer) && !finds_position(reducer));
    return takes_halves ? dtype : fh_widened(dtype);
}

static aclDataType total_for(fh_reducer reducer, aclDataType element)
{
    static const aclDataType by_size[] = {[1] = ACL_UINT8, [2] = ACL_INT16, [4] = ACL_INT32, [8] = ACL_INT64};
    if (reducer == FH_ANY || reducer == FH_ALL)
        return by_size[fh_dtype_size(element)];
    if (picks_element(reducer) || fh_dtype_in(element, FH_INTEGERS))
        return fh_widened(element);
    return fh_dtype_in(element, FH_COMPLEXES) ? ACL_COMPLEX128 : ACL_DOUBLE;
}

/* Arithmetic on bools is logic. */
static fh_reducer reducer_for(const fh_reduction *r, aclDataType dtype)
{
    if (dtype != ACL_BOOL || r->divides)
        return r->reducer;
    if (r->reducer == FH_SUM || r->reducer == FH_MAXIMUM)
        return FH_ANY;
    return r->reducer == FH_PRODUCT || r->reducer == FH_MINIMUM ? FH_ALL : r->reducer;
}

static bool route_through(fh_route *route, aclDataType from, aclDataType through, aclDataType to)
{
    return fh_route_extend(route, from, through) && fh_route_extend(route, through, to);
}

static bool route_results(fh_reduce_params *params, const fh_reduction *r, aclDataType dtype)
{
    aclDataType total = total_for(params->reducer, params->element);
    dtype = r->unrounded ? total : dtype;
    aclDataType first = total, rounded = dtype;
    if (finds_position(params->reducer))
        first = rounded = fh_dtype_size(total) == 8 ? ACL_INT64 : ACL_INT32;
    else if (params->reducer == FH_ANY || params->reducer == FH_ALL)
        rounded = ACL_BOOL;
    else if (fh_dtype_kind(dtype) <= FH_KIND_INTEGER && total == ACL_DOUBLE)
        rounded = total;
    return route_through(&params->to_out, first, rounded, r->out->dtype) &&
           (!r->second || route_through(&params->to_second, total, dtype, r->second->dtype)) &&
           (!r->centre || fh_route_extend(&params->from_centre, r->centre->dtype, ACL_DOUBLE));
}

static void choose_kernels(fh_builder *builder, fh_reduce_params *params, const fh_reduction *r, int count,
                           int64_t length)
{
    aclDataType dtype = r->formula ? fh_map_result(r->formula, r->compute) : r->compute, in = r->in[0]->dtype;
    if (dtype == ACL_DT_UNDEFINED) {
        fh_plan_fail(builder->plan, "no kernel computes the elements to reduce");
        return;
    }
    /* Widening a 16-bit float is exact, and some folds do it as they load. */
    aclDataType source = !r->formula && dtype == ACL_FLOAT && fh_dtype_in(in, FH_HALVES) ? in : dtype;
    params->reducer = reducer_for(r, dtype);
    params->element = element_for(r, params->reducer, source, length);
    fh_term element = r->formula ? fh_apply_to_views(builder, r->formula, r->compute, count, r->in)
                                 : fh_load(builder, r->in[0]);
    element.dtype = r->formula ? element.dtype : source;
    fh_yield(builder, element, params->element);
    if (!route_results(params, r, dtype))
        fh_plan_fail(builder->plan, "no cast joins the dtypes of a reduction");
}

/* A view of results in the inputs' shape. */
static fh_view spread(const fh_view *view, const fh_shape *shape, unsigned dims)
{
    fh_view result = view ? *view : fh_view_real(0);
    bool dropped = result.shape.rank != shape->rank;
    result.shape = *shape;
    for (int d = 0, own = 0; view && d < shape->rank; d++) {
        bool reduced = dims >> d & 1;
        result.stride[d] = reduced ? 0 : view->stride[own];
        own += !(reduced && dropped);
    }
    return result;
}

/* Repeating dimensions go outermost. */
static uint64_t spacing(int64_t stride)
{
    return (uint64_t)llabs(stride) - 1;
}

void fh_views_group(fh_view *views, int count, const fh_view *leader, unsigned dims)
{
    int order[FH_MAX_RANK];
    bool moved = false;
    for (int d = 0; d < leader->shape.rank; d++) {
        int e = d;
        for (; e > 0; e--) {
            int before = order[e - 1], later = (int)(dims >> d & 1) - (int)(dims >> before & 1);
            if (later > 0 || (later == 0 && spacing(leader->stride[before]) >= spacing(leader->stride[d])))
                break;
            order[e] = before;
            moved = true;
        }
        order[e] = d;
    }
    for (int v = 0; moved && v < count; v++)
        views[v] = fh_view_permute(&views[v], order);
    fh_views_merge(views, count);
}

void fh_views_line_up(fh_view *views, int count, const fh_view *leader, int dim)
{
    enum { MOST_VIEWS = 8 };
    int64_t sizes[MOST_VIEWS], strides[MOST_VIEWS];
    for (int v = 0; v < count; v++) {
        sizes[v] = views[v].shape.rank ? views[v].shape.dim[dim] : 1;
        strides[v] = views[v].shape.rank ? views[v].stride[dim] : 0;
        views[v].shape.dim[dim] = 1;
    }
    fh_views_group(views, count, leader, 0);
    for (int v = 0; v < count; v++) {
        views[v].shape.dim[views[v].shape.rank] = sizes[v];
        views[v].stride[views[v].shape.rank++] = strides[v];
    }
}

static int densest_dim(const fh_view *view)
{
    int densest = -1;
    for (int d = 0; d < view->shape.rank; d++)
        if (view->shape.dim[d] > 1 &&
            (densest < 0 || spacing(view->stride[d]) < spacing(view->stride[densest])))
            densest = d;
    return densest;
}

bool fh_should_reorder(const fh_view *out, const fh_view *in)
{
    return out->dtype == in->dtype && densest_dim(out) != densest_dim(in);
}

/* Enough pieces to occupy many threads, but none so short that its total costs much to keep. Results whose
   elements lie side by side in memory are worked on together, and so count for less. */
static int count_parts(const fh_view *in, int kept, int64_t length)
{
    enum { PIECES = 256, SIDE_BY_SIDE = 256, LEAST_ELEMENTS = 16384, LEAST_LENGTH = 256 };
    int64_t count = fh_view_count(in), groups = count / length;
    if (count < 2 * (int64_t)LEAST_ELEMENTS || length == 1)
        return 1;
    if (kept && spacing(in->stride[kept - 1]) < spacing(in->stride[in->shape.rank - 1]))
        groups /= FH_MIN(in->shape.dim[kept - 1], SIDE_BY_SIDE);
    int64_t parts = FH_MIN(count / LEAST_ELEMENTS, length / LEAST_LENGTH);
    return (int)FH_MAX(FH_MIN(parts, PIECES / groups), 1);
}

static void add_step(fh_plan *plan, const fh_reduction *r, int count, int64_t length)
{
    fh_reduce_params params;
    memset(&params, 0, offsetof(fh_reduce_params, program));
    params.finish = r->finish;
    params.divisor = r->divides ? r->divisor : 1;
    params.addend = r->addend;
    fh_builder builder;
    fh_build(&builder, plan);
    choose_kernels(&builder, &params, r, count, length);

    const fh_shape *shape = &r->in[0]->shape;
    fh_view views[FH_REDUCE_IN + FH_MAX_REDUCE_INPUTS];
    views[FH_REDUCE_OUT] = spread(r->out, shape, r->dims);
    views[FH_REDUCE_SECOND] = spread(r->second, shape, r->dims);
    views[FH_REDUCE_CENTRE] = spread(r->centre, shape, r->dims);
    fh_view *in = views + FH_REDUCE_IN, *out = views + FH_REDUCE_OUT;
    for (int i = 0; i < count; i++)
        in[i] = fh_view_expand(r->in[i], shape);
    fh_views_group(out, FH_REDUCE_IN - FH_REDUCE_OUT + count, in, r->dims);

    while (params.kept < out->shape.rank && out->stride[params.kept] != 0)
        params.kept++;
    params.parts = count_parts(in, params.kept, length);
    int64_t room = fh_view_count(r->out) * (params.element == ACL_COMPLEX128 ? 2 : 1);
    views[FH_REDUCE_SCRATCH] = params.parts > 1
                                   ? fh_plan_temp(plan, ACL_COMPLEX128, &(fh_shape){2, {params.parts, room}})
                                   : fh_view_integer(0);
    const fh_view *list[FH_COUNT(views)];
    for (int v = 0; v < FH_COUNT(views); v++)
        list[v] = &views[v];
    fh_add_with_program(&builder, FH_PRIMITIVE_reduce, FH_REDUCE_CENTRE, 1 + count, list, &params,
                        offsetof(fh_reduce_params, program));
}

/* Folds one neutral element in place of none. */
static void reduce_nothing(fh_plan *plan, fh_reduction r)
{
    fh_shape shape = fh_reduced_shape(&r.in[0]->shape, r.dims, true);
    bool one = r.reducer == FH_PRODUCT || r.reducer == FH_ALL;
    fh_view neutral = fh_view_real(r.reducer == FH_DEVIATIONS ? NAN : one);
    neutral = fh_view_expand(&neutral, &shape);
    r.reducer = r.reducer == FH_EXPONENTIALS ? FH_SUM : r.reducer;
    r.compute = r.formula ? fh_map_result(r.formula, r.compute) : r.compute;
    r.formula = 0;
    r.centre = NULL;
    r.in[0] = &neutral;
    add_step(plan, &r, 1, 1);
}

/* Infinities saturate to the ends of the integers. */
static void fill_with_end(fh_plan *plan, const fh_view *out, aclDataType dtype, bool lowest)
{
    fh_view end = fh_view_real(dtype == ACL_BOOL ? !lowest : lowest ? -INFINITY : INFINITY);
    if (out)
        fh_copy(plan, out, &end);
}

static void pick_nothing(fh_plan *plan, const fh_reduction *r)
{
    fh_view zero = fh_view_integer(0);
    if (finds_position(r->reducer))
        fh_copy(plan, r->out, &zero);
    else
        fill_with_end(plan, r->out, r->compute, r->reducer == FH_MAXIMUM);
    fill_with_end(plan, r->second, r->compute, r->reducer != FH_ARGMIN);
}

void fh_reduce_as(fh_plan *plan, const fh_reduction *reduction)
{
    fh_reduction r = *reduction;
    int64_t length = fh_reduced_length(&r.in[0]->shape, r.dims);
    if (fh_view_count(r.out) == 0)
        return;
    if (length == 0) {
        if (picks_element(r.reducer))
            pick_nothing(plan, &r);
        else
            reduce_nothing(plan, r);
        return;
    }
    /* Position counters and packed nibbles have no addresses of their own. */
    fh_view copies[FH_MAX_REDUCE_INPUTS];
    int count = 0;
    for (; count < FH_MAX_REDUCE_INPUTS && r.in[count]; count++) {
        const fh_view *in = r.in[count];
        if (in->slot != FH_SLOT_INDEX && fh_dtype_size(in->dtype))
            continue;
        copies[count] = fh_dense(plan, in, r.compute);
        r.in[count] = &copies[count];
    }
    add_step(plan, &r, count, length);
}

void fh_reduce(fh_plan *plan, fh_reducer reducer, aclDataType compute, const fh_view *out, const fh_view *in,
               unsigned dims)
{
    fh_reduce_as(
        plan, &(fh_reduction){.reducer = reducer, .compute = compute, .dims = dims, .out = out, .in = {in}});
}
