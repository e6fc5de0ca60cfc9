/* exp, exp2 and expm1. */
#pragma once

#include "math/core/exp_core.h"
#include "math/core/stages.h"

/* Up to these magnitudes 2^x is normal. */
#define EXP2_NORMAL_F32 126.0f
#define EXP2_NORMAL_F64 1022.0

/* Below these, e^x - 1 rounds to -1. */
#define EXPM1_LOWEST_F32 (-20.0f)
#define EXPM1_LOWEST_F64 (-40.0)

#define FH_TEMPLATE "math/real/templates/exponential.h"
#include "math/core/each_width.h"
