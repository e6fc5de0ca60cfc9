/* The pipeline for operands whose rows are dense, or repeat one value. It needs no tiles, so it can afford
   pieces of a few cache lines, and those keep memory busiest. */
#pragma once

#include "cpu/walk/tiled.h"

/* Whether the job's operands are of that kind. */
bool fh_sweep_suits(const fh_pipeline *job);

/* Runs a range of the elements of an fh_pipeline, `piece` at a time. */
fh_work fh_sweep_run;
