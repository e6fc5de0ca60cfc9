#include "plan/compose/chunks.h"

#include "base/macros.h"

fh_chunks fh_chunks_first(const fh_shape *whole, int64_t capacity)
{
    int cut = whole->rank - 1;
    for (; cut > 0 && whole->dim[cut] <= capacity; cut--)
        capacity /= whole->dim[cut];
    int64_t pieces = FH_CEIL_DIV(whole->dim[cut], FH_MAX(capacity, 1));
    int64_t extent = FH_CEIL_DIV(whole->dim[cut], pieces);
    return (fh_chunks){*whole, cut, extent, {0}};
}

bool fh_chunks_next(fh_chunks *chunks)
{
    int d = chunks->cut;
    for (; d >= 0 && (chunks->start[d] += d == chunks->cut ? chunks->extent : 1) >= chunks->whole.dim[d]; d--)
        chunks->start[d] = 0;
    return d >= 0;
}

fh_view fh_chunk_of(const fh_chunks *chunks, const fh_view *view, const char *dims)
{
    fh_view part = *view;
    for (int d = 0; d <= chunks->cut; d++) {
        int64_t start = chunks->start[d], left = chunks->whole.dim[d] - start;
        if (dims[d] != '-')
            part = fh_view_slice(&part, dims[d] - '0', start,
                                 d < chunks->cut ? 1 : FH_MIN(chunks->extent, left), 1);
    }
    return part;
}
