#include "tensor/ranges.h"

#include <stdlib.h>

#include "base/macros.h"

fh_range fh_range_of(const fh_view *view)
{
    fh_span span = fh_view_span(view);
    uintptr_t base = (uintptr_t)view->data;
    return (fh_range){.low = base + span.low, .high = base + span.high, .view = view};
}

static int compare_ranges(const void *a, const void *b)
{
    uintptr_t first = ((const fh_range *)a)->low, second = ((const fh_range *)b)->low;
    return (first > second) - (first < second);
}

void fh_ranges_sort(fh_range *ranges, size_t count)
{
    if (count > 1)
        qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t i = 0; i < count; i++)
        ranges[i].reach = FH_MAX(ranges[i].high, i ? ranges[i - 1].reach : 0);
}

/* The first range whose `low`, or else whose `reach`, is at least `address`. Both rise. */
static const fh_range *first_from(const fh_range *ranges, size_t count, bool by_low, uintptr_t address)
{
    while (count) {
        const fh_range *middle = ranges + count / 2;
        bool below = (by_low ? middle->low : middle->reach) < address;
        ranges = below ? middle + 1 : ranges;
        count = (count - below) / 2;
    }
    return ranges;
}

const fh_range *fh_ranges_near(const fh_range *ranges, size_t count, const fh_range *wanted,
                               const fh_range **first)
{
    const fh_range *end = first_from(ranges, count, true, wanted->high);
    *first = first_from(ranges, end - ranges, false, wanted->low + 1);
    return end;
}
