/* Walking a view as runs of adjacent bytes, to mark or look for them in a set. */
#include "tensor/byte_set.h"

#include "base/macros.h"

#include <stdlib.h>

/* A view's elements in any order, measured in bits so that the 4-bit types fit: runs of `length` that start
   at start + sum(i[d] * stride[d]), with rising strides. */
typedef struct runs {
    int64_t start, length;
    int rank;
    int64_t count[FH_MAX_RANK], stride[FH_MAX_RANK];
} runs;

static void insert_dimension(runs *sorted, int64_t count, int64_t stride)
{
    int d = sorted->rank++;
    for (; d > 0 && sorted->stride[d - 1] > stride; d--) {
        sorted->count[d] = sorted->count[d - 1];
        sorted->stride[d] = sorted->stride[d - 1];
    }
    sorted->count[d] = count;
    sorted->stride[d] = stride;
}

static runs runs_of(const fh_view *view, uintptr_t origin)
{
    int64_t bits = fh_dtype_bits(view->dtype);
    runs sorted = {.start = (int64_t)(((uintptr_t)view->data - origin) * 8) + view->offset * bits};
    for (int d = 0; d < view->shape.rank; d++) {
        int64_t count = view->shape.dim[d], stride = count > 1 ? view->stride[d] * bits : 0;
        sorted.start += FH_MIN(stride, 0) * (count - 1);
        if (stride)
            insert_dimension(&sorted, count, llabs(stride));
    }
    runs merged = {.start = sorted.start, .length = bits};
    for (int d = 0; d < sorted.rank; d++) {
        if (sorted.stride[d] <= merged.length)
            merged.length += sorted.stride[d] * (sorted.count[d] - 1);
        else
            insert_dimension(&merged, sorted.count[d], sorted.stride[d]);
    }
    return merged;
}

bool fh_view_without_gaps(const fh_view *view)
{
    return runs_of(view, (uintptr_t)view->data).rank == 0;
}

typedef enum action { ADD, FIND_MEMBER, FIND_OTHER } action;

static int64_t act_on_run(const fh_byte_set *set, int64_t low, int64_t high, action wanted)
{
    low = FH_MAX(low, 0);
    high = FH_MIN(high, (int64_t)set->size);
    for (int64_t word = low / 64; low < high; low = ++word * 64) {
        uint64_t mask = ~(uint64_t)0 >> (64 - FH_MIN(high - low, 64)) << low % 64;
        uint64_t found = mask & (wanted == FIND_MEMBER ? set->words[word] : ~set->words[word]);
        if (wanted == ADD)
            set->words[word] |= mask;
        else if (found)
            return word * 64 + __builtin_ctzll(found);
    }
    return -1;
}

static int64_t act_on_view(const fh_byte_set *set, const fh_view *view, action wanted)
{
    runs all = runs_of(view, set->origin);
    int64_t index[FH_MAX_RANK] = {0};
    for (int64_t start = all.start;;) {
        int64_t found = act_on_run(set, start >> 3, (start + all.length + 7) >> 3, wanted);
        int d = 0;
        for (; d < all.rank && ++index[d] == all.count[d]; d++) {
            start -= all.stride[d] * (all.count[d] - 1);
            index[d] = 0;
        }
        if (found >= 0 || d == all.rank)
            return found;
        start += all.stride[d];
    }
}

bool fh_byte_set_init(fh_byte_set *set, uintptr_t origin, size_t size)
{
    *set = (fh_byte_set){origin, size, calloc(size / 64 + 1, sizeof *set->words)};
    return set->words;
}

void fh_byte_set_add(fh_byte_set *set, const fh_view *view)
{
    act_on_view(set, view, ADD);
}

int64_t fh_byte_set_find(const fh_byte_set *set, const fh_view *view, bool member)
{
    return act_on_view(set, view, member ? FIND_MEMBER : FIND_OTHER);
}

bool fh_views_meet(const fh_view *a, const fh_view *b)
{
    fh_span first = fh_view_span(a), second = fh_view_span(b);
    uintptr_t low = FH_MAX((uintptr_t)a->data + first.low, (uintptr_t)b->data + second.low);
    uintptr_t high = FH_MIN((uintptr_t)a->data + first.high, (uintptr_t)b->data + second.high);
    if (low >= high)
        return false;
    if (fh_view_without_gaps(a) && fh_view_without_gaps(b))
        return true;
    fh_byte_set shared;
    if (!fh_byte_set_init(&shared, low, high - low))
        return false; /* better no finding than a false one */
    fh_byte_set_add(&shared, a);
    bool meet = fh_byte_set_find(&shared, b, true) >= 0;
    free(shared.words);
    return meet;
}
