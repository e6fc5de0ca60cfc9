/* The CPU's code for the kernels of plan/kernel.h. */
#pragma once

#include "plan/kernel.h"

/* Computes n elements from dense arrays at any alignment. The result may be one of the inputs. */
typedef void fh_loop(size_t n, void *result, const void *const *inputs);

fh_loop *fh_cpu_loop(fh_kernel kernel);

/* Casts n dense elements along a route that is not empty. The result may not overlap the source. */
void fh_cpu_cast(const fh_route *route, size_t n, void *result, const void *source);

/* All 65,536 results of a one-argument f64 kernel on f16 or bf16, rounded once. It is built on first use and
   kept; NULL if memory ran out. */
const uint16_t *fh_cpu_half_table(fh_kernel kernel, aclDataType half);

/* Computes result[i] = table[inputs[0][i]], where inputs[1] is the table. */
void fh_cpu_look_up(size_t n, void *result, const void *const *inputs);
