/* The layouts in which the attention operators take their heads. */
#pragma once

#include "ops/core/call.h"

/* A layout is named by its dimensions: batch, sequence, number of heads, their depth, and H for the last two.
   The last has its inputs in BNSD and its output in BSND. */
typedef enum fh_head_layout { FH_BSH, FH_SBH, FH_BSND, FH_BNSD, FH_BNSD_BSND, FH_NO_LAYOUT } fh_head_layout;

fh_head_layout fh_head_layout_named(const char *name);

/* A tensor that holds so many heads, as [batch, head, position, depth]. The second checks that it does. */
fh_view fh_by_heads(const fh_view *tensor, fh_head_layout order, int64_t heads);
aclnnStatus fh_read_heads(const fh_call *call, const fh_view *tensor, fh_head_layout order, int64_t heads,
                          fh_view *view);
