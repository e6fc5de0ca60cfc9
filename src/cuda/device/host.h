/* What the CUDA back end leaves to the host. host.c is its only way to the CPU back end. */
#pragma once

#include "cuda/device/stream.h"
#include "plan/kernel.h"

/* Runs the step on the CPU, on copies of its views. It waits for the stream. */
aclError fh_cuda_through_host(fh_cuda_stream *stream, const fh_step *step);

/* Whether that would work for a factorisation in this dtype. */
bool fh_cuda_host_can_factor(aclDataType dtype);

/* A scalar after a route that is not empty. */
fh_view fh_cuda_cast_on_host(const fh_view *scalar, const fh_route *route);

/* All results of an f64 kernel on f16 or bf16, in host memory that stays; NULL if that ran out. */
const uint16_t *fh_cuda_table_on_host(fh_kernel kernel, aclDataType half);

/* Reads the CPU back end's settings. */
aclError fh_cuda_configure_host(void);
