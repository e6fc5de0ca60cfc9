#include "plan/compose/pad.h"

#include "base/macros.h"
#include "plan/primitives/map.h"

fh_pad_run fh_pad_run_at(fh_pad_side side, fh_pad_mode mode, int64_t before, int64_t size, int64_t padded)
{
    int64_t begin = side == FH_PAD_MIDDLE ? before : side == FH_PAD_BEFORE ? 0 : before + size;
    int64_t end = side == FH_PAD_MIDDLE ? before + size : side == FH_PAD_BEFORE ? before : padded;
    begin = FH_MAX(begin, 0);
    fh_pad_run r = {begin, FH_MAX(FH_MIN(end, padded) - begin, 0), begin - before, 1};
    if (side == FH_PAD_MIDDLE)
        return r;
    int64_t edge = side == FH_PAD_BEFORE ? 0 : size - 1;
    if (mode == FH_CIRCULAR)
        return (fh_pad_run){r.at, r.count, r.source + (side == FH_PAD_BEFORE ? size : -size), 1};
    return mode == FH_REFLECT ? (fh_pad_run){r.at, r.count, 2 * edge - r.source, -1}
                              : (fh_pad_run){r.at, r.count, edge, 0};
}

void fh_pad_constant(fh_plan *plan, const fh_view *out, const fh_view *in, const int64_t *before,
                     const fh_view *value)
{
    fh_view inside = *out, kept = *in;
    size_t start = plan->size;
    for (int d = 0; d < in->shape.rank; d++) {
        for (int side = FH_PAD_BEFORE; side <= FH_PAD_AFTER; side++) {
            fh_pad_run r = fh_pad_run_at(side, FH_REPLICATE, before[d], in->shape.dim[d], out->shape.dim[d]);
            fh_view border = fh_view_slice(&inside, d, r.at, r.count, 1);
            fh_copy(plan, &border, value);
        }
        fh_pad_run middle =
            fh_pad_run_at(FH_PAD_MIDDLE, FH_REPLICATE, before[d], in->shape.dim[d], out->shape.dim[d]);
        inside = fh_view_slice(&inside, d, middle.at, middle.count, 1);
        kept = fh_view_slice(&kept, d, middle.source, middle.count, 1);
    }
    fh_copy(plan, &inside, &kept);
    fh_plan_side_by_side(plan, start);
}
