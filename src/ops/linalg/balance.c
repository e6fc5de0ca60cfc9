#include "ops/linalg/balance.h"

#include <float.h>
#include <math.h>

#include "plan/formula.h"
#include "plan/primitives/find.h"
#include "plan/primitives/reduce.h"

static bool is_double(const fh_view *matrices)
{
    return fh_real_of(matrices->dtype) == ACL_DOUBLE;
}

/* Exponents up to this size are left alone: squares and quotients of such numbers have room to spare. */
static int band_of(const fh_view *matrices)
{
    return is_double(matrices) ? 400 : 40;
}

/* Real numbers, with a last dimension for the parts. */
static fh_view parts_of(const fh_view *view)
{
    bool is_complex = fh_dtype_in(view->dtype, FH_COMPLEXES);
    fh_view parts = is_complex ? fh_view_part(view, 0) : *view;
    parts.shape.dim[parts.shape.rank] = 1 + is_complex;
    parts.stride[parts.shape.rank++] = 1;
    return parts;
}

static fh_view shifts_or_zero(const fh_view *shifts)
{
    return shifts ? parts_of(shifts) : fh_view_real(0);
}

fh_view fh_matrix_batch(const fh_view *matrices)
{
    const int64_t *last = matrices->shape.dim + matrices->shape.rank - 2;
    fh_shape batch = matrices->shape;
    fh_view merged;
    batch.rank -= 2;
    fh_view_reshape(matrices, &(fh_shape){3, {fh_shape_count(&batch), last[0], last[1]}}, &merged);
    return merged;
}

fh_view fh_diagonal_column(const fh_view *matrices)
{
    fh_view diagonal = fh_view_diagonal(matrices, 0);
    return fh_view_unsqueeze(&diagonal, 2);
}

fh_view fh_find_extremes(fh_plan *plan, const fh_view *matrices)
{
    fh_view found = fh_plan_temp(plan, ACL_BOOL, &(fh_shape){0}), parts = parts_of(matrices);
    fh_view least = fh_view_real(ldexp(1, -band_of(matrices))), most = fh_view_real(1 / least.value.f64);
    fh_find(plan, FH_FORMULA_is_extreme, parts.dtype, false, &found, 3,
            (const fh_view *[]){&parts, &least, &most});
    return found;
}

fh_view fh_find_not_finite(fh_plan *plan, const fh_view *matrices)
{
    fh_view found = fh_plan_temp(plan, ACL_BOOL, &(fh_shape){0}), parts = parts_of(matrices);
    fh_find(plan, FH_FORMULA_is_not_finite, parts.dtype, false, &found, 1, (const fh_view *[]){&parts});
    return found;
}

/* The largest or least exponent in each line. */
static fh_view fold_exponents(fh_plan *plan, fh_reducer reducer, const fh_view *matrices, fh_lines lines,
                              const fh_view *before)
{
    unsigned dims = (lines == FH_EACH_ROW ? 1U << 2 : 1U << 1) | 1U << 3;
    fh_view parts = parts_of(matrices), shift = shifts_or_zero(before);
    fh_view none = fh_view_real(reducer == FH_MAXIMUM ? -INFINITY : INFINITY);
    fh_shape shape = fh_reduced_shape(&parts.shape, dims, true);
    fh_view folded = fh_plan_temp(plan, ACL_DOUBLE, &shape);
    fh_reduce_as(plan, &(fh_reduction){reducer,
                                       ACL_DOUBLE,
                                       dims,
                                       &folded,
                                       {&parts, &shift, &none},
                                       .formula = FH_FORMULA_shifted_exponent});
    return fh_view_select(&folded, 3, 0);
}

fh_view fh_balancing_shifts(fh_plan *plan, const fh_view *matrices, fh_lines lines, const fh_view *before)
{
    fh_view shifts = fold_exponents(plan, FH_MAXIMUM, matrices, lines, before);
    fh_view least = fold_exponents(plan, FH_MINIMUM, matrices, lines, before);
    fh_view band = fh_view_real(band_of(matrices));
    fh_view top = fh_view_real((is_double(matrices) ? DBL_MAX_EXP : FLT_MAX_EXP) - 1);
    FH_MAP(plan, balancing_shift, ACL_DOUBLE, &shifts, &shifts, &least, &band, &top);
    return shifts;
}

void fh_shift(fh_plan *plan, const fh_view *matrices, const fh_view *first, const fh_view *second)
{
    fh_view parts = parts_of(matrices), one = parts_of(first), other = shifts_or_zero(second);
    fh_builder b;
    fh_build(&b, plan);
    fh_term shift = FH_APPLY(&b, add, ACL_DOUBLE, fh_load(&b, &one), fh_load(&b, &other));
    fh_store(&b, &parts, FH_APPLY(&b, shifted, ACL_DOUBLE, fh_load(&b, &parts), shift));
    fh_map_program(&b);
}

void fh_shift_over(fh_plan *plan, const fh_view *results, const fh_view *scaled, const fh_view *first,
                   const fh_view *second)
{
    fh_view parts = parts_of(results), again = parts_of(scaled), one = parts_of(first),
            other = parts_of(second);
    fh_view least = fh_view_real(is_double(results) ? DBL_MIN : FLT_MIN);
    fh_builder b;
    fh_build(&b, plan);
    fh_term shift = FH_APPLY(&b, add, ACL_DOUBLE, fh_load(&b, &one), fh_load(&b, &other));
    fh_store(&b, &parts,
             FH_APPLY(&b, shifted_or_first, ACL_DOUBLE, fh_load(&b, &parts), fh_load(&b, &again), shift,
                      fh_load(&b, &least)));
    fh_map_program(&b);
}

fh_view fh_opposite_shifts(fh_plan *plan, const fh_view *shifts)
{
    fh_view opposite = fh_plan_temp(plan, ACL_DOUBLE, &shifts->shape);
    FH_MAP(plan, neg, ACL_DOUBLE, &opposite, shifts);
    return opposite;
}

fh_balance fh_balance_both(fh_plan *plan, const fh_view *matrices)
{
    fh_balance balance = {.rows = fh_balancing_shifts(plan, matrices, FH_EACH_ROW, NULL)};
    balance.columns = fh_balancing_shifts(plan, matrices, FH_EACH_COLUMN, &balance.rows);
    fh_shift(plan, matrices, &balance.rows, &balance.columns);
    return balance;
}
