/* Operators that join a list of tensors, or split one tensor into a list. */
#include <inttypes.h>

#include "ops/core/declare.h"

static aclnnStatus promote_members(const fh_call *call, fh_list list, aclDataType *dtype)
{
    *dtype = ACL_DT_UNDEFINED;
    FH_REQUIRE(call, list.count > 0, "tensors is empty; it must have a member");
    *dtype = list.members->dtype;
    for (int64_t i = 1; i < list.count; i++) {
        aclDataType next = list.members[i].dtype, both = fh_promote(*dtype, next);
        FH_REQUIRE(call, both != ACL_DT_UNDEFINED,
                   "tensors holds dtypes %s and %s, which have no common dtype", fh_dtype_name(*dtype),
                   fh_dtype_name(next));
        *dtype = both;
    }
    return ACLNN_SUCCESS;
}

/* Refuses member i unless it has `shape`, apart from dimension `dim` if that is not -1. */
static aclnnStatus require_member(const fh_call *call, const fh_view *members, int64_t i,
                                  const fh_shape *shape, int dim)
{
    const fh_shape *given = &members[i].shape;
    fh_shape wanted = *shape;
    if (dim >= 0 && dim < given->rank)
        wanted.dim[dim] = given->dim[dim];
    FH_REQUIRE(call, fh_shape_equal(given, &wanted), "tensors[%" PRId64 "] has shape %s; it must be %s", i,
               fh_shape_text(given).text, fh_shape_text(&wanted).text);
    return ACLNN_SUCCESS;
}

static bool is_skipped(const fh_view *member)
{
    return member->shape.rank == 1 && member->shape.dim[0] == 0;
}

static aclnnStatus plan_cat(fh_call *call, const aclnnCat_arguments *a)
{
    const fh_view *members = a->tensors.members, *first = members;
    int64_t count = a->tensors.count;
    aclDataType dtype;
    FH_TRY(promote_members(call, a->tensors, &dtype));
    while (is_skipped(first) && first < members + count - 1)
        first++;
    int dim = 0;
    FH_TRY(fh_require_rank(call, first, 1, FH_MAX_RANK));
    if (!is_skipped(first))
        FH_TRY(fh_dim(call, "dim", a->dim, first->shape.rank, &dim));

    fh_shape shape = first->shape;
    shape.dim[dim] = 0;
    for (int64_t i = 0; i < count && shape.dim[dim] <= FH_MAX_ELEMENTS; i++)
        if (!is_skipped(&members[i])) {
            FH_TRY(require_member(call, members, i, &shape, dim));
            shape.dim[dim] += members[i].shape.dim[dim];
        }
    fh_view *out;
    FH_TRY(fh_result(call, dtype, &shape, 0, &out));
    for (int64_t i = 0, start = 0; i < count; i++)
        if (!is_skipped(&members[i])) {
            fh_view place = fh_view_slice(out, dim, start, members[i].shape.dim[dim], 1);
            fh_copy(call->plan, &place, &members[i]);
            start += place.shape.dim[dim];
        }
    fh_plan_side_by_side(call->plan, 0);
    return ACLNN_SUCCESS;
}

static aclnnStatus plan_stack(fh_call *call, const aclnnStack_arguments *a)
{
    const fh_view *members = a->tensors.members;
    int64_t count = a->tensors.count;
    aclDataType dtype;
    int dim;
    FH_TRY(promote_members(call, a->tensors, &dtype));
    FH_TRY(fh_require_rank(call, members, 0, FH_MAX_RANK - 1));
    FH_TRY(fh_dim(call, "dim", a->dim, members->shape.rank + 1, &dim));
    for (int64_t i = 1; i < count; i++)
        FH_TRY(require_member(call, members, i, &members->shape, -1));
    fh_shape shape = fh_view_unsqueeze(members, dim).shape;
    shape.dim[dim] = count;
    fh_view *out;
    FH_TRY(fh_result(call, dtype, &shape, 0, &out));
    for (int64_t i = 0; i < count; i++) {
        fh_view place = fh_view_select(out, dim, i);
        fh_copy(call->plan, &place, &members[i]);
    }
    fh_plan_side_by_side(call->plan, 0);
    return ACLNN_SUCCESS;
}

/* The elements in each of a member's chunks, once its first dimension is padded to a multiple of their
   number. */
static int64_t chunk_width(const fh_view *member, int64_t chunks)
{
    int64_t rows = member->shape.dim[0];
    return rows ? FH_CEIL_DIV(rows, chunks) * (fh_view_count(member) / rows) : 0;
}

/* Lays the member's elements along the rows of `place`, then zeros. */
static void place_chunks(fh_plan *plan, const fh_view *place, const fh_view *member)
{
    int64_t count = fh_view_count(member), chunks = place->shape.dim[0], width = place->shape.dim[1];
    int64_t whole = count / width, rest = count % width;
    fh_view flat = fh_reshaped(plan, member, &(fh_shape){1, {count}});
    fh_view to = fh_view_slice(place, 0, whole, chunks - whole, 1), from;
    fh_fill_zero(plan, &to);
    to = fh_view_slice(place, 0, 0, whole, 1);
    from = fh_view_slice(&flat, 0, 0, whole * width, 1);
    fh_copy_reshaped(plan, &to, &from);
    to = fh_view_select(place, 0, whole);
    to = fh_view_slice(&to, 0, 0, rest, 1);
    from = fh_view_slice(&flat, 0, whole * width, rest, 1);
    fh_copy(plan, &to, &from);
}

static aclnnStatus plan_chunk_cat(fh_call *call, const aclnnChunkCat_arguments *a)
{
    const fh_view *members = a->tensors.members;
    int64_t count = a->tensors.count, dim = a->dim, chunks = a->numChunks;
    aclDataType dtype;
    FH_TRY(promote_members(call, a->tensors, &dtype));
    FH_REQUIRE(call, dim == 0, "dim is %" PRId64 "; it must be 0", dim);
    FH_REQUIRE(call, chunks > 0 && chunks <= FH_MAX_ELEMENTS,
               "numChunks is %" PRId64 "; it must be from 1 to 2^48", chunks);
    fh_shape shape = {2, {chunks, 0}};
    for (int64_t i = 0; i < count && shape.dim[1] <= FH_MAX_ELEMENTS; i++) {
        FH_TRY(fh_require_rank(call, &members[i], 1, FH_MAX_RANK));
        shape.dim[1] += chunk_width(&members[i], chunks);
    }
    fh_view *out;
    FH_TRY(fh_result(call, dtype, &shape, 0, &out));
    for (int64_t i = 0, start = 0; i < count; i++) {
        fh_view place = fh_view_slice(out, 1, start, chunk_width(&members[i], chunks), 1);
        if (place.shape.dim[1] > 0)
            place_chunks(call->plan, &place, &members[i]);
        start += place.shape.dim[1];
    }
    return ACLNN_SUCCESS;
}

/* Splits into pieces of the given sizes, or, if that is NULL, of `size` with a shorter last one. */
static aclnnStatus split(fh_call *call, const fh_view *self, fh_list outputs, int64_t pieces,
                         const int64_t *sizes, int64_t size, int dim)
{
    FH_REQUIRE(call, outputs.count == pieces, "out has %" PRId64 " members; it must have %" PRId64,
               outputs.count, pieces);
    int64_t start = 0, total = self->shape.dim[dim];
    for (int64_t i = 0; i < pieces; i++) {
        int64_t length = sizes ? sizes[i] : FH_MIN(size, total - start);
        FH_REQUIRE(call, length >= 0 && length <= total - start,
                   "splitSize holds %" PRId64 " where %" PRId64 " elements are left", length, total - start);
        fh_view piece = fh_view_slice(self, dim, start, length, 1);
        FH_TRY(fh_check_result(call, &outputs.members[i], self->dtype, &piece.shape, 0));
        fh_copy(call->plan, &outputs.members[i], &piece);
        start += length;
    }
    fh_plan_side_by_side(call->plan, 0);
    FH_REQUIRE(call, start == total, "splitSize adds up to %" PRId64 "; it must be %" PRId64, start, total);
    return ACLNN_SUCCESS;
}

static aclnnStatus read_split_dim(const fh_call *call, const fh_view *self, int64_t given, int *dim)
{
    FH_TRY(fh_require_rank(call, self, 1, FH_MAX_RANK));
    return fh_dim(call, "dim", given, self->shape.rank, dim);
}

static aclnnStatus plan_split_by_sizes(fh_call *call, const aclnnSplitWithSize_arguments *a)
{
    int dim;
    FH_TRY(read_split_dim(call, a->self, a->dim, &dim));
    return split(call, a->self, a->out, a->splitSize.count, a->splitSize.values, 0, dim);
}

static aclnnStatus plan_split_evenly(fh_call *call, const aclnnSplitTensor_arguments *a)
{
    int dim;
    FH_TRY(read_split_dim(call, a->self, a->dim, &dim));
    int64_t total = a->self->shape.dim[dim],
            size = (int64_t)FH_MIN((uint64_t)a->splitSections, (uint64_t)total);
    FH_REQUIRE(call, size > 0 || total == 0, "splitSections is 0; it must be positive");
    return split(call, a->self, a->out, total ? FH_CEIL_DIV(total, size) : 1, NULL, size, dim);
}

#include "ops/core/define.h"
