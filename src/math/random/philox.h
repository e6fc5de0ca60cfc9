/* Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011). */
#pragma once

#include "math/core/polynomial.h"

/* A block of four 32-bit words in each lane: `low` holds the first two and `high` the others. */
typedef struct philox_block {
    vu64 low, high;
} philox_block;

FH_INLINE philox_block philox(philox_block counter, uint64_t key)
{
    /* Each word is the low half of a lane. Nothing reads the high halves, so they are never cleared. */
    vu64 x0 = counter.low, x1 = counter.low >> 32, x2 = counter.high, x3 = counter.high >> 32;
    uint32_t k0 = (uint32_t)key, k1 = (uint32_t)(key >> 32);
    FH_UNROLL for (int round = 0; round < 10; round++)
    {
        vu64 p0 = u64_multiply_low(x0, u64_of(0xD2511F53U)), p1 = u64_multiply_low(x2, u64_of(0xCD9E8D57U));
        x0 = p1 >> 32 ^ (x1 ^ k0);
        x2 = p0 >> 32 ^ (x3 ^ k1);
        x1 = p1;
        x3 = p0;
        k0 += 0x9E3779B9U;
        k1 += 0xBB67AE85U;
    }
    philox_block result = {(x0 & 0xffffffffU) | x1 << 32, (x2 & 0xffffffffU) | x3 << 32};
    return result;
}
