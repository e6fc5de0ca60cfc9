/* For formulas that are cut into the stages of rows.h only for speed, and never mark a lane as hard. */
#pragma once

#include "math/simd/simd.h"

#define FH_UNUSED __attribute__((unused))

/* Stands for the hard form that their rows ask for: #define name_hard FH_NEVER_HARD. */
#define FH_NEVER_HARD(...) FH_FIRST_ARGUMENT(__VA_ARGS__, )
#define FH_FIRST_ARGUMENT(first, ...) (first)
