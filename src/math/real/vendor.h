/* The arithmetic of the vendor operators. */
#pragma once

#include "math/core/element.h"

/* A row from `start` up to `end` that lies in no whole block of them, or -1. Half of the 2 (block - 1) slots
   are for the rows before the first whole block, and half for those after the last. */
FH_INLINE int64_t edge_row(int64_t start, int64_t end, int64_t slot, int64_t block)
{
    int64_t head_end = FH_LESSER((start + block - 1) / block * block, end);
    int64_t tail_start = FH_GREATER(end / block * block, head_end);
    bool in_head = slot < block - 1;
    int64_t row = in_head ? start + slot : tail_start + slot - (block - 1);
    return row < (in_head ? head_end : end) ? row : -1;
}
