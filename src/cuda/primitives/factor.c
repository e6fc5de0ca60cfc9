/* The factor primitive, on cuSOLVER and cuBLAS, one matrix at a time. */
#include "plan/primitives/factor.h"

#include "aclnn/opdev/op_errno.h"
#include "base/macros.h"
#include "cuda/device/host.h"
#include "cuda/device/run.h"
#include "cuda/libraries/vendor.h"
#include "runtime/device/settings.h"

/* Each matrix costs several launches, so many small ones are quicker on the host, if it has LAPACK. */
enum { LARGEST_SMALL = 64, MOST_SMALL = 8 };

typedef struct typed_functions {
    FH_CUSOLVER_TYPED(FH_FUNCTION_MEMBER, X, void, void, or)
} typed_functions;

static struct {
    FH_CUSOLVER_FUNCTIONS(FH_FUNCTION_MEMBER)
    typed_functions typed[4];
} cusolver;

typedef struct job {
    const fh_view *views;
    fh_factor_params how;
    const typed_functions *functions;
    cusolverDnHandle_t handle;
    int m, n, reflectors;
    unsigned triangle;
    char *work, *reals, *unread_status;
    int room;
} job;

#define SOLVER(name, ...) FH_VENDOR(*j->functions, cusolverDnX##name, j->handle, __VA_ARGS__)

static void *item(const job *j, int which, int64_t index)
{
    return fh_factor_item(&j->views[which], index);
}

static aclError ask_for_room(job *j)
{
    void *a = item(j, FH_FACTOR_MATRIX, 0);
    switch (j->how.method) {
    case FH_CHOLESKY:
        return SOLVER(potrf_bufferSize, j->triangle, j->n, a, j->m, &j->room);
    case FH_LU:
        return SOLVER(getrf_bufferSize, j->m, j->n, a, j->m, &j->room);
    case FH_QR:
        return SOLVER(geqrf_bufferSize, j->m, j->n, a, j->m, &j->room);
    case FH_EXPAND_QR:
        return SOLVER(orgqr_bufferSize, j->m, j->n, j->reflectors, a, j->m, item(j, FH_FACTOR_VECTOR, 0),
                      &j->room);
    case FH_SVD:
        return SOLVER(gesvd_bufferSize, j->m, j->n, &j->room);
    default:
        return ACL_SUCCESS;
    }
}

static aclError factor_one(const job *j, int64_t index)
{
    void *a = item(j, FH_FACTOR_MATRIX, index), *vector = item(j, FH_FACTOR_VECTOR, index);
    void *left = item(j, FH_FACTOR_LEFT, index), *status = item(j, FH_FACTOR_STATUS, index);
    status = status ? status : j->unread_status;
    int m = j->m, n = j->n;
    signed char vectors = !left ? 'N' : j->views[FH_FACTOR_LEFT].shape.dim[1] > n ? 'A' : 'S';
    switch (j->how.method) {
    case FH_CHOLESKY:
        return SOLVER(potrf, j->triangle, n, a, m, j->work, j->room, status);
    case FH_LU:
        return SOLVER(getrf, m, n, a, m, j->work, vector, status);
    case FH_INVERT:
        return SOLVER(getrs, FH_CUBLAS_OP_N, m, n, item(j, FH_FACTOR_KNOWN, index), m, vector, a, m, status);
    case FH_QR:
        return SOLVER(geqrf, m, n, a, m, vector, j->work, j->room, status);
    case FH_EXPAND_QR:
        return SOLVER(orgqr, m, n, j->reflectors, a, m, vector, j->work, j->room, status);
    default:
        return SOLVER(gesvd, vectors, vectors, m, n, a, m, vector, left, m, item(j, FH_FACTOR_RIGHT, index),
                      n, j->work, j->room, j->reals, status);
    }
}

static aclError factor_all(fh_cuda_stream *stream, job *j)
{
    static fh_cuda_library library = {"libcusolver.so.12",
                                      FH_CUSOLVER_FUNCTIONS(FH_FUNCTION_SYMBOL)
                                          FH_EACH_PRECISION(FH_CUSOLVER_TYPED, FH_FUNCTION_SYMBOL),
                                      &cusolver, false};
    static cusolverDnHandle_t handles[FH_MAX_DEVICES];
    FH_TRY(fh_cuda_load(&library, ACLNN_ERR_INNER));
    if (!(j->handle = handles[stream->device->number]))
        FH_TRY(FH_VENDOR(cusolver, cusolverDnCreate, &j->handle));
    handles[stream->device->number] = j->handle;
    FH_TRY(FH_VENDOR(cusolver, cusolverDnSetStream, j->handle, stream->handle));

    size_t size = fh_dtype_size(j->views->dtype);
    j->functions = &cusolver.typed[fh_cuda_precision(j->views->dtype)];
    FH_TRY(ask_for_room(j));
    FH_TRY(fh_cuda_scratch(stream, j->room * size, &j->work));
    FH_TRY(fh_cuda_scratch(stream, 5 * size * j->n, &j->reals));
    FH_TRY(fh_cuda_scratch(stream, sizeof(int), &j->unread_status));
    for (int64_t index = 0; index < j->views->shape.dim[0]; index++)
        FH_TRY(factor_one(j, index));
    return ACL_SUCCESS;
}

static aclError solve_all(fh_cuda_stream *stream, const job *j)
{
    cublasHandle_t handle = NULL;
    FH_TRY(fh_cuda_blas(stream, &handle));
    const fh_value one = fh_cuda_factor_in(j->views->dtype, 1);
    for (int64_t index = 0; index < j->views->shape.dim[0]; index++)
        FH_TRY(
            FH_VENDOR(fh_cublas.typed[fh_cuda_precision(j->views->dtype)], cublasXtrsm, handle,
                      FH_CUBLAS_SIDE_RIGHT, j->triangle, j->how.transposed ? FH_CUBLAS_OP_T : FH_CUBLAS_OP_N,
                      j->how.unit_diagonal ? FH_CUBLAS_DIAG_UNIT : FH_CUBLAS_DIAG_NON_UNIT, j->m, j->n, &one,
                      item(j, FH_FACTOR_KNOWN, index), j->n, item(j, FH_FACTOR_MATRIX, index), j->m));
    return ACL_SUCCESS;
}

static aclError make_identities(fh_cuda_stream *stream, const fh_view *matrices)
{
    fh_view zero = fh_view_integer(0), one = fh_view_integer(1), diagonal = fh_view_diagonal(matrices, 0);
    FH_TRY(fh_cuda_copy(stream, matrices, &zero));
    return fh_cuda_copy(stream, &diagonal, &one);
}

static aclError run(fh_cuda_stream *stream, const fh_step *step)
{
    job j = {step->view, *(const fh_factor_params *)fh_step_params(step), .m = (int)step->view->shape.dim[2],
             .n = (int)step->view->shape.dim[1],
             .reflectors = (int)step->view[FH_FACTOR_VECTOR].shape.dim[1]};
    j.triangle = j.how.upper ? FH_CUBLAS_FILL_MODE_UPPER : FH_CUBLAS_FILL_MODE_LOWER;
    if (j.how.method == FH_INVERT)
        FH_TRY(make_identities(stream, step->view));
    return j.how.method == FH_TRIANGULAR_SOLVE ? solve_all(stream, &j) : factor_all(stream, &j);
}

aclError fh_cuda_factor(fh_cuda_stream *stream, const fh_step *step)
{
    const int64_t *dim = step->view->shape.dim;

    if (dim[0] > MOST_SMALL && FH_MAX(dim[1], dim[2]) <= LARGEST_SMALL &&
        fh_cuda_host_can_factor(step->view->dtype))
        return FH_NEEDS_HOST;
    return fh_cuda_with_vendor_unguarded(run, stream, step);
}
