/* An output may overlap an input. The result is then as if the input had been copied first; this makes it
   so. */
#pragma once

#include "plan/plan.h"

/* Whether the bound plan overwrites some of `input`, a whole operand, before it has finished reading it. */
bool fh_plan_clobbers(const fh_plan *plan, const fh_view *input);

/* Rewrites the plan to begin by copying `input` to staging memory, and to read it from there. */
void fh_plan_stage(fh_plan *plan, const fh_view *input);

/* Rewrites the plan to keep its temporaries in staging memory. */
void fh_plan_stage_workspace(fh_plan *plan);
