/* factor: one LAPACK routine on each matrix of a batch, in place. The results may depend on the library and
   the thread count.

   The step's views are those named by FH_FACTOR_*; one that is not used is a scalar. A matrix of m rows and
   n columns is a view [batch, n, m], and so is column-major with leading dimension m. Only the batch has a
   stride of its own. The dtype is f32, f64, c64 or c128. Nothing is empty, and no matrix or scratch row has
   more than INT32_MAX elements. Bad data never fails the step: it shows in the status. */
#pragma once

#include "plan/plan.h"

/* Here k = min(m, n). */
typedef enum fh_factor_method {
    FH_CHOLESKY, /* potrf of the triangle that `upper` names. Sets the status */
    FH_LU,       /* getrf. The vector is the n pivots: i32, counted from 1. Sets the status */
    FH_INVERT, /* getri, or getrs of the identity, from the known matrix and the vector as FH_LU left them */
    FH_QR,     /* geqrf. The vector is the k factors of the reflectors */
    FH_EXPAND_QR, /* orgqr or ungqr, of as many reflectors as the vector is long */
    /* gesdd or gesvd, for finite matrices with m >= n, which it destroys. The vector is the n real singular
       values. If they are wanted, U (m x n or m x m) goes to the left matrix and V^H to the right. Sets the
       status */
    FH_SVD,
    /* trsm from the right: solves X op(A) = the matrix, where A is a triangle of the known matrix, n x n */
    FH_TRIANGULAR_SOLVE,
} fh_factor_method;

enum {
    FH_FACTOR_MATRIX,
    FH_FACTOR_VECTOR, /* [batch, length], dense */
    FH_FACTOR_LEFT,
    FH_FACTOR_RIGHT,
    FH_FACTOR_STATUS,  /* i32 [batch], dense: LAPACK's `info`, 0 for success */
    FH_FACTOR_SCRATCH, /* [matrices that may be worked on at once, room]: see fh_factor_room */
    FH_FACTOR_KNOWN,   /* the step's one input */

};

typedef struct fh_factor_params {
    fh_factor_method method;
    bool upper, transposed, unit_diagonal; /* of the column-major triangle; op does not conjugate */
} fh_factor_params;

/* A factorisation as a planner asks for it: views may have any number of batch dimensions, if those can be
   merged. The members that a method does not use are left zero. */
typedef struct fh_factorisation {
    fh_factor_method method;
    const fh_view *matrix, *vector, *known, *left, *right;
    bool upper, transposed, unit_diagonal;
    const char *failure; /* a literal; if not NULL, a bad status fails the plan with "<name> <failure>" */
    const char *name;
} fh_factorisation;

void fh_factor(fh_plan *plan, const fh_factorisation *f);

/* LAPACK's work arrays for one matrix, in elements of its dtype. They follow each other in a scratch row. */
typedef struct fh_factor_room {
    int64_t work, reals, integers;
} fh_factor_room;

fh_factor_room fh_factor_room_for(fh_factor_method method, const fh_view *matrix, const fh_view *left);

/* For a back end: where a view's part for one matrix of the batch starts; NULL if the view is not used. */
static inline void *fh_factor_item(const fh_view *view, int64_t index)
{
    return fh_view_in_memory(view)
               ? fh_view_start(view) + index * view->stride[0] * fh_dtype_size(view->dtype)
               : NULL;
}
