/* Triangles of matrices, as copies and fills. */
#pragma once

#include "plan/plan.h"

typedef enum fh_triangle_side { FH_LOWER, FH_UPPER } fh_triangle_side;

/* Plans out = in with zeros outside one triangle of its last two dimensions. The dtypes are the same. */
void fh_triangle(fh_plan *plan, const fh_view *out, const fh_view *in, fh_triangle_side side,
                 int64_t diagonal);
