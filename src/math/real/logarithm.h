/* log, log2, log10, log1p, xlogy and xlog1py of real numbers. */
#pragma once

#include "math/constants/logarithm.h"
#include "math/core/log_direct.h"

/* Below this, the low word of a product may underflow. */
#define PRODUCT_LEAST_F32 0x1p-100f
#define PRODUCT_LEAST_F64 0x1p-990

#define FH_TEMPLATE "math/real/templates/logarithm.h"
#include "math/core/each_width.h"
