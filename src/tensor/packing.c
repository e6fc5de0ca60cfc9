#include "tensor/packing.h"

#include "base/macros.h"

bool fh_packing_of(const fh_view *whole, fh_packing *packing)
{
    int64_t element = fh_dtype_size(whole->dtype);
    if (!element || fh_view_count(whole) == 0)
        return false;
    fh_view sorted = *whole;
    for (int d = 0; d < sorted.shape.rank; d++)
        if (sorted.stride[d] == 0)
            sorted.shape.dim[d] = 1;
    fh_views_sort(&sorted, 1);
    fh_views_merge(&sorted, 1);
    int outer = sorted.shape.rank;
    int64_t run = outer && sorted.stride[outer - 1] == 1 ? sorted.shape.dim[--outer] * element : element;
    *packing = (fh_packing){
        .rank = outer + 1, .low = sorted.offset * element, .bytes = fh_view_count(&sorted) * element};
    packing->size[outer] = run;
    packing->stride[outer] = 1;
    int64_t inner = run; /* the bytes that the later dimensions span */
    for (int d = outer; d-- > 0;) {
        packing->size[d] = sorted.shape.dim[d];
        packing->stride[d] = sorted.stride[d] * element;
        if (packing->stride[d] < inner)
            return false;
        inner += (packing->size[d] - 1) * packing->stride[d];
    }
    return true;
}

/* Finds a byte's coordinates, which lie outside the box if it does. Returns its place in the dense box. */
static int64_t locate(const fh_packing *packing, int64_t byte, int64_t *coordinates)
{
    int64_t rest = byte - packing->low, place = 0;
    for (int d = 0; d < packing->rank; d++) {
        coordinates[d] = rest / packing->stride[d];
        rest %= packing->stride[d];
        place = place * packing->size[d] + coordinates[d];
    }
    return place;
}

bool fh_view_pack(fh_view *part, const fh_packing *packing, int64_t start)
{
    if (fh_view_count(part) == 0)
        return true;
    int64_t element = fh_dtype_size(part->dtype);
    if (!element)
        return false;
    fh_view packed = *part;
    int64_t first[FH_MAX_RANK + 1], next[FH_MAX_RANK + 1], below[FH_MAX_RANK + 1] = {0},
                                                                               above[FH_MAX_RANK + 1] = {0};
    int64_t place = locate(packing, part->offset * element, first);
    bool even = place % element == 0;
    packed.offset = (start + place) / element;
    above[packing->rank - 1] = element - 1;
    for (int d = 0; d < part->shape.rank; d++) {
        if (part->shape.dim[d] == 1)
            continue;
        int64_t step = locate(packing, (part->offset + part->stride[d]) * element, next) - place;
        even &= step % element == 0;
        packed.stride[d] = step / element;
        for (int c = 0; c < packing->rank; c++) {
            int64_t reach = 0;
            even &= !__builtin_mul_overflow(next[c] - first[c], part->shape.dim[d] - 1, &reach) &&
                    reach > -packing->size[c] && reach < packing->size[c];
            (reach < 0 ? below : above)[c] += even ? reach : 0;
        }
    }
    for (int c = 0; c < packing->rank; c++)
        even &= first[c] + below[c] >= 0 && first[c] + above[c] < packing->size[c];
    if (even)
        *part = packed;
    return even;
}
