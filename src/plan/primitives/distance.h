/* distance: the norm of the difference of each pair of points from two sets. Each is folded in f64, one
   coordinate after another from the first, a square being added with one rounding. Squares that leave
   the range are taken again of scaled differences. NaN is the largest difference.

   The step's views are those named by FH_DISTANCE_*. They are dense and not empty. */
#pragma once

#include "plan/plan.h"

typedef enum fh_metric { FH_MANHATTAN, FH_EUCLIDEAN, FH_CHEBYSHEV, FH_METRICS } fh_metric;

enum { FH_PANEL = 32 };

enum {
    /* f32 or f64: [batch, p, q], or if `condensed` the pairs i < j of one set, [p (p - 1) / 2] */
    FH_DISTANCE_OUT,
    FH_DISTANCE_FIRST, /* f64 [batch, p, coordinates] */
    /* f64 [batch, ceil(q / FH_PANEL), coordinates, FH_PANEL], with zeros after the last point */
    FH_DISTANCE_SECOND,
};

typedef struct fh_distance_params {
    fh_metric metric;
    bool condensed;
} fh_distance_params;

/* `first` and `second` are [batch, points, coordinates], of any float dtype and layout, and not empty. `out`
   is as in the step: condensed if it has rank 1. */
void fh_distance(fh_plan *plan, fh_metric metric, const fh_view *out, const fh_view *first,
                 const fh_view *second);
