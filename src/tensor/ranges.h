/* Finding, among many ranges of addresses, those that meet another, without looking at each. */
#pragma once

#include "tensor/view.h"

/* The addresses [low, high), and what the caller keeps with them. */
typedef struct fh_range {
    uintptr_t low, high;
    uintptr_t reach; /* the highest `high` up to here, once sorted */
    const fh_view *view;
    const void *owner;
    int64_t number;
} fh_range;

/* Of a bound view. */
fh_range fh_range_of(const fh_view *view);

void fh_ranges_sort(fh_range *ranges, size_t count);

/* The run of sorted ranges, from `*first` to the result, outside which none meets `wanted`. */
const fh_range *fh_ranges_near(const fh_range *ranges, size_t count, const fh_range *wanted,
                               const fh_range **first);
