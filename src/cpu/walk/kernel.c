#include "cpu/walk/kernel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "cpu/device/isa.h"
#include "math/core/rows.h"
#include "plan/program.h"

#define FORMULA(name, halves)
#define SCALAR(name, dtype, ...) ROW(fh_kernel_##name##_##dtype)
#define VECTOR(name, in, ...) ROW(FH_PASTE(fh_kernel_##name##_, FH_FORMAT_DTYPE_##in))

#define ROW(symbol) FH_DECLARE_FOR_ISAS(fh_loop, symbol)
#include "generated/formulas.inc"
#undef ROW

#define ONE(isa, unused) +1 // NOLINT(bugprone-macro-parentheses)
static fh_loop *const loops[][FH_EACH_ISA(ONE, )] = {
    {NULL},
#define ROW(symbol) {FH_EACH_ISA(FH_ISA_ADDRESS, symbol)},
#include "generated/formulas.inc"
};

fh_loop *fh_cpu_loop(fh_kernel kernel)
{
    return loops[kernel][fh_cpu_isa];
}

void fh_cpu_cast(const fh_route *route, size_t n, void *result, const void *source)
{
    if (route->length == 1) {
        fh_cpu_loop(route->kernel[0])(n, result, &source);
        return;
    }
    enum { CHUNK = 256 };
    _Alignas(64) fh_value between[2][CHUNK];
    int last = route->length - 1;
    size_t from_size = FH_CEIL_DIV(fh_dtype_bits(fh_signatures[route->kernel[0]].in[0]), 8);
    size_t to_size = FH_CEIL_DIV(fh_dtype_bits(fh_signatures[route->kernel[last]].out), 8);
    for (size_t i = 0; i < n; i += CHUNK) {
        const void *from = (const char *)source + i * from_size;
        for (int k = 0; k <= last; k++) {
            void *to = k == last ? (char *)result + i * to_size : (void *)between[k & 1];
            fh_cpu_loop(route->kernel[k])(FH_MIN(n - i, CHUNK), to, &from);
            from = to;
        }
    }
}

enum { HALF_VALUES = 1 << 16 };

static void fill_table(uint16_t *table, fh_kernel kernel, aclDataType half)
{
    fh_route route = fh_rounded_route(kernel, half);
    uint16_t inputs[1024];
    for (int first = 0; first < HALF_VALUES; first += FH_COUNT(inputs)) {
        for (int i = 0; i < FH_COUNT(inputs); i++)
            inputs[i] = first + i;
        fh_cpu_cast(&route, FH_COUNT(inputs), table + first, inputs);
    }
}

const uint16_t *fh_cpu_half_table(fh_kernel kernel, aclDataType half)
{
    static uint16_t *_Atomic tables[FH_COUNT(loops)][2];
    uint16_t *_Atomic *slot = &tables[kernel][half == ACL_BF16];
    uint16_t *table = *slot, *earlier = NULL;
    if (table)
        return table;
    /* No lock, so that a fork cannot leave one held. Threads that race build equal tables, and one is
       kept. */
    table = malloc(HALF_VALUES * sizeof *table);
    if (!table)
        return NULL;
    fill_table(table, kernel, half);
    if (atomic_compare_exchange_strong(slot, &earlier, table))
        return table;
    free(table);
    return earlier;
}

void fh_cpu_look_up(size_t n, void *result, const void *const *inputs)
{
    const uint16_t *keys = inputs[0], *table = inputs[1];
    uint16_t *values = result;
    size_t i = 0;
    /* Loads and stores are the bottleneck, so four keys, and four values, share one. */
    for (; i + 4 <= n; i += 4) {
        uint64_t four;
        memcpy(&four, keys + i, sizeof four);
        four = table[four & 0xffff] | (uint64_t)table[four >> 16 & 0xffff] << 16 |
               (uint64_t)table[four >> 32 & 0xffff] << 32 | (uint64_t)table[four >> 48] << 48;
        memcpy(values + i, &four, sizeof four);
    }
    for (; i < n; i++)
        values[i] = table[keys[i]];
}
