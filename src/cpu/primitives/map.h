#pragma once

#include "plan/plan.h"

/* Runs `count` consecutive map steps that fh_plan_side_by_side has declared independent. */
aclError fh_cpu_maps_side_by_side(const fh_plan *plan, const fh_step *first, int count);
