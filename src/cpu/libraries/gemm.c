#include "cpu/libraries/gemm.h"

#include "cpu/libraries/library.h"

static int rows_of(const fh_matrix *matrix)
{
    return (int)(matrix->transposed ? matrix->block.columns : matrix->block.rows);
}

static int columns_of(const fh_matrix *matrix)
{
    return (int)(matrix->transposed ? matrix->block.rows : matrix->block.columns);
}

static int pitch_of(const fh_matrix *matrix, aclDataType dtype)
{
    const fh_panel *block = &matrix->block;
    return (int)(block->rows > 1 ? block->pitch >> __builtin_ctz(fh_dtype_size(dtype)) : block->columns);
}

static int transposition(bool condition)
{
    return condition ? FH_TRANSPOSE : FH_NO_TRANSPOSE;
}

void fh_gemm(aclDataType dtype, const fh_matrix *out, double alpha, const fh_matrix *a, const fh_matrix *b,
             bool accumulate)
{
    int m = rows_of(out), n = columns_of(out), k = columns_of(a);
    int lda = pitch_of(a, dtype), ldb = pitch_of(b, dtype), ldc = pitch_of(out, dtype);
    const void *left = a->block.start, *right = b->block.start;
    void *result = out->block.start;
    const float alpha32[2] = {(float)alpha}, beta32[2] = {accumulate};
    const double alpha64[2] = {alpha}, beta64[2] = {accumulate};

    /* gemm would copy b. gemv may multiply what is in `out` by a beta of 0, which does not clear a NaN. */
#define MULTIPLY(p, alpha, beta)                                                                          \
    (m == 1 && accumulate                                                                                 \
         ? fh_blas.p##gemv(FH_ROW_MAJOR, transposition(!b->transposed), (int)b->block.rows,               \
                           (int)b->block.columns, alpha, right, ldb, left, a->transposed ? lda : 1, beta, \
                           result, out->transposed ? ldc : 1)                                             \
         : fh_blas.p##gemm(out->transposed ? FH_COLUMN_MAJOR : FH_ROW_MAJOR,                              \
                           transposition(a->transposed != out->transposed),                               \
                           transposition(b->transposed != out->transposed), m, n, k, alpha, left, lda,    \
                           right, ldb, beta, result, ldc))
#define UPDATE(p, alpha)                                                                \
    fh_blas.p##ger(out->transposed ? FH_COLUMN_MAJOR : FH_ROW_MAJOR, m, n, alpha, left, \
                   a->transposed ? 1 : lda, right, b->transposed ? ldb : 1, result, ldc)
    bool rank_one = k == 1 && accumulate;
    if (rank_one && dtype == ACL_FLOAT)
        UPDATE(s, *alpha32);
    else if (rank_one && dtype == ACL_DOUBLE)
        UPDATE(d, *alpha64);
    else if (dtype == ACL_FLOAT)
        MULTIPLY(s, *alpha32, *beta32);
    else if (dtype == ACL_DOUBLE)
        MULTIPLY(d, *alpha64, *beta64);
    else if (dtype == ACL_COMPLEX64)
        MULTIPLY(c, alpha32, beta32);
    else
        MULTIPLY(z, alpha64, beta64);
#undef MULTIPLY
#undef UPDATE
}
