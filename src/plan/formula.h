/* The names of the formulas in src/math: FH_FORMULA_x for each FORMULA row. */
#pragma once

#include "math/core/rows.h"

typedef enum fh_formula {
    FH_NO_FORMULA,
#define FORMULA(name, halves) FH_FORMULA_##name,
#define VECTOR(...)
#define SCALAR(...)
#include "generated/formulas.inc"
#undef FORMULA
#undef VECTOR
#undef SCALAR
    FH_FORMULA_COUNT
} fh_formula;
