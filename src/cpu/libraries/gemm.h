/* Products of blocks, by BLAS. The caller stands between fh_blas_enter and fh_blas_leave. */
#pragma once

#include "cpu/walk/slab.h"

/* The block holds the matrix, or its transpose if `transposed`. Its sizes and its pitch fit an int. */
typedef struct fh_matrix {
    fh_panel block;
    bool transposed;
} fh_matrix;

/* out = alpha * a @ b, plus `out` if `accumulate`, in f32, f64, c64 or c128. */
void fh_gemm(aclDataType dtype, const fh_matrix *out, double alpha, const fh_matrix *a, const fh_matrix *b,
             bool accumulate);
