/* Scaling the rows and columns of matrices by powers of two, so that no step of a factorisation overflows or
   underflows. The shifts, which are the exponents of those powers, are f64 [batch, rows, 1] or
   [batch, 1, columns]. They are 0 unless fh_find_extremes finds something, so a branch on its flag may skip
   them.

   Matrices are f32, f64, c64 or c128, with one batch dimension. */
#pragma once

#include "plan/plan.h"

typedef enum fh_lines { FH_EACH_ROW = 1, FH_EACH_COLUMN } fh_lines;

/* A view whose batch dimensions can be merged, with one. */
fh_view fh_matrix_batch(const fh_view *matrices);

/* A flag: whether any element is far enough from 1 to call for scaling. */
fh_view fh_find_extremes(fh_plan *plan, const fh_view *matrices);

/* A flag: whether any element is infinite or NaN. */
fh_view fh_find_not_finite(fh_plan *plan, const fh_view *matrices);

/* The shifts that bring the largest element of each line near 1, after the shifts `before`, if not NULL. */
fh_view fh_balancing_shifts(fh_plan *plan, const fh_view *matrices, fh_lines lines, const fh_view *before);

/* Multiplies by 2^(first + second) in place. `second` may be NULL. */
void fh_shift(fh_plan *plan, const fh_view *matrices, const fh_view *first, const fh_view *second);

/* Replaces results by scaled 2^(first + second), but keeps a finite one whose scaled form is not normal. */
void fh_shift_over(fh_plan *plan, const fh_view *results, const fh_view *scaled, const fh_view *first,
                   const fh_view *second);

/* The shifts that undo these. */
fh_view fh_opposite_shifts(fh_plan *plan, const fh_view *shifts);

/* Scales the rows, then the columns, in place. */
typedef struct fh_balance {
    fh_view rows, columns;
} fh_balance;

fh_balance fh_balance_both(fh_plan *plan, const fh_view *matrices);

/* The diagonals as [batch, n, 1]. */
fh_view fh_diagonal_column(const fh_view *matrices);
