/* The loops of the distance primitive. */
#pragma once

#include "plan/primitives/distance.h"

enum { FH_DISTANCE_ROWS = 4 };

/* The distances from so many points to those of a panel. Row r of `to` gets FH_PANEL of them, in f32 if
   `narrow`. */
typedef void fh_distance_loop(void *const to[FH_DISTANCE_ROWS], bool narrow,
                              const double *const points[FH_DISTANCE_ROWS], const double *panel,
                              int64_t coordinates);

typedef fh_distance_loop *const fh_distance_table[FH_METRICS];
