/* The CPU's tables of functions on f16 and bf16, on the device. A look-up is quicker than the f64 formula. */
#pragma once

#include "cuda/device/device.h"
#include "plan/kernel.h"

enum { FH_CUDA_TABLE_BYTES = 2 << 16 };

/* It is uploaded at the first call and kept. The device is current. */
aclError fh_cuda_half_table(const fh_cuda_device *device, fh_kernel kernel, aclDataType half, char **address);
