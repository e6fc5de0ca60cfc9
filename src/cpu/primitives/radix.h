/* Sorting items: numbers below 2^62. The time is in proportion to their count, whatever their order. */
#pragma once

#include <stdint.h>

enum { FH_ITEM_BITS = 62 };

/* `spare` has room for n items as well. The result is in `items`. */
void fh_sort_items(uint64_t *items, uint64_t *spare, int64_t n, int threads);
