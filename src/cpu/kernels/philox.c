/* Fills memory with a part of the row of Philox blocks that plan/primitives/random.h defines. */
#include "math/random/philox.h"

#include "base/macros.h"
#include "cpu/device/isa.h"
#include "cpu/kernels/lanes.h"

enum { UNROLL = 3, VECTOR_BYTES = 16 * F64_LANES, GROUP_BYTES = UNROLL * VECTOR_BYTES };

void FH_THIS_ISA(fh_philox)(void *to, uint64_t first_byte, size_t size, uint64_t seed, uint64_t offset)
{
    vu64 number = {0};
    FH_FOR_LANES (i, F64_LANES)
        number[i] = first_byte / 16 + i;
    char *next = to, partial[GROUP_BYTES];
    for (size_t skipped = first_byte % 16; size > 0; skipped = 0) {
        size_t wanted = FH_MIN(size, GROUP_BYTES - skipped);
        char *group = wanted == GROUP_BYTES ? next : partial;
        FH_UNROLL for (size_t u = 0; u < UNROLL; u++, number += F64_LANES)
        {
            philox_block block = philox((philox_block){u64_of(offset), number}, seed);
            store_c128(group + u * VECTOR_BYTES,
                       complex_of(f64_from_bits(block.low), f64_from_bits(block.high)));
        }
        if (group == partial)
            memcpy(next, partial + skipped, wanted);
        next += wanted;
        size -= wanted;
    }
}
