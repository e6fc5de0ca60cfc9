#include "ops/nn/heads.h"

#include <inttypes.h>
#include <string.h>

#include "ops/core/checks.h"

static const char *const names[] = {"BSH", "SBH", "BSND", "BNSD", "BNSD_BSND"};

fh_head_layout fh_head_layout_named(const char *name)
{
    fh_head_layout order = FH_BSH;
    while (order < FH_NO_LAYOUT && strcmp(name, names[order]) != 0)
        order++;
    return order;
}

fh_view fh_by_heads(const fh_view *tensor, fh_head_layout order, int64_t heads)
{
    fh_view view = order <= FH_SBH ? fh_view_split(tensor, 2, heads) : *tensor;
    if (order == FH_SBH)
        view = fh_view_transpose(&view, 0, 1);
    return order >= FH_BNSD ? view : fh_view_transpose(&view, 1, 2);
}

aclnnStatus fh_read_heads(const fh_call *call, const fh_view *tensor, fh_head_layout order, int64_t heads,
                          fh_view *view)
{
    int rank = order <= FH_SBH ? 3 : 4;
    FH_TRY(fh_require_rank(call, tensor, rank, rank));
    int64_t size = tensor->shape.dim[order >= FH_BNSD ? 1 : 2];
    FH_REQUIRE(call, heads > 0 && (order <= FH_SBH ? size >= heads && size % heads == 0 : size == heads),
               "%s has shape %s, which in layout %s does not hold %" PRId64 " heads", tensor->name,
               fh_shape_text(&tensor->shape).text, names[order], heads);
    *view = fh_by_heads(tensor, order, heads);
    return ACLNN_SUCCESS;
}
