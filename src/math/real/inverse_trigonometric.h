/* asin, acos, atan and atan2. */
#pragma once

#include "math/constants/inverse_trigonometric.h"
#include "math/constants/trigonometric.h"

#define FH_TEMPLATE "math/real/templates/inverse_trigonometric.h"
#include "math/core/each_width.h"
