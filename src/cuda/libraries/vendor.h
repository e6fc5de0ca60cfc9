/* cuBLAS, cuSOLVER and cuFFT. Each is loaded by the first step that needs it. */
#pragma once

#include "cuda/device/stream.h"

typedef struct cublasContext *cublasHandle_t;
typedef struct cusolverDnContext *cusolverDnHandle_t;

/* clang-format off */
/* Lists the functions that exist for each dtype, in the order of fh_cuda_precision. T is an element, R its real
   part, and q the start of the name of orgqr. */
#define FH_EACH_PRECISION(LIST, X) \
    LIST(X, S, float, float, or) LIST(X, D, double, double, or) \
    LIST(X, C, struct float2, float, un) LIST(X, Z, struct double2, double, un)

#define FH_CUBLAS_FUNCTIONS(X) \
    X(cublasCreate, _v2, (cublasHandle_t *)) \
    X(cublasSetMathMode, , (cublasHandle_t, unsigned)) \
    X(cublasSetStream, _v2, (cublasHandle_t, CUstream)) \
    X(cublasSetWorkspace, _v2, (cublasHandle_t, void *, size_t)) \
    X(cublasGemmStridedBatchedEx, , (cublasHandle_t, unsigned, unsigned, int, int, int, const void *, \
        const void *, unsigned, int, long long, const void *, unsigned, int, long long, const void *, \
        void *, unsigned, int, long long, int, unsigned, int))
#define FH_CUBLAS_TYPED(X, p, T, R, q) \
    X(cublas##p##trsm, _v2, (cublasHandle_t, unsigned, unsigned, unsigned, unsigned, int, int, const T *, \
        const T *, int, T *, int))

#define FH_CUSOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate, , (cusolverDnHandle_t *)) \
    X(cusolverDnSetStream, , (cusolverDnHandle_t, CUstream))
#define FH_CUSOLVER_TYPED(X, p, T, R, q) \
    X(cusolverDn##p##potrf_bufferSize, , (cusolverDnHandle_t, unsigned, int, T *, int, int *)) \
    X(cusolverDn##p##potrf, , (cusolverDnHandle_t, unsigned, int, T *, int, T *, int, int *)) \
    X(cusolverDn##p##getrf_bufferSize, , (cusolverDnHandle_t, int, int, T *, int, int *)) \
    X(cusolverDn##p##getrf, , (cusolverDnHandle_t, int, int, T *, int, T *, int *, int *)) \
    X(cusolverDn##p##getrs, , (cusolverDnHandle_t, unsigned, int, int, const T *, int, const int *, T *, \
        int, int *)) \
    X(cusolverDn##p##geqrf_bufferSize, , (cusolverDnHandle_t, int, int, T *, int, int *)) \
    X(cusolverDn##p##geqrf, , (cusolverDnHandle_t, int, int, T *, int, T *, T *, int, int *)) \
    X(cusolverDn##p##q##gqr_bufferSize, , (cusolverDnHandle_t, int, int, int, const T *, int, const T *, \
        int *)) \
    X(cusolverDn##p##q##gqr, , (cusolverDnHandle_t, int, int, int, T *, int, const T *, T *, int, int *)) \
    X(cusolverDn##p##gesvd_bufferSize, , (cusolverDnHandle_t, int, int, int *)) \
    X(cusolverDn##p##gesvd, , (cusolverDnHandle_t, signed char, signed char, int, int, T *, int, R *, T *, \
        int, T *, int, T *, int, R *, int *))

#define FH_CUFFT_FUNCTIONS(X) \
    X(cufftCreate, , (int *)) \
    X(cufftDestroy, , (int)) \
    X(cufftSetAutoAllocation, , (int, int)) \
    X(cufftMakePlanMany64, , (int, int, long long *, long long *, long long, long long, long long *, \
        long long, long long, unsigned, long long, size_t *)) \
    X(cufftSetStream, , (int, CUstream)) \
    X(cufftSetWorkArea, , (int, void *)) \
    X(cufftXtExec, , (int, void *, void *, int))

#define FH_VENDOR_CONSTANTS(X) \
    X(CUDA_R_32F, 0) X(CUDA_R_64F, 1) X(CUDA_R_16F, 2) X(CUDA_C_32F, 4) X(CUDA_C_64F, 5) X(CUDA_R_16BF, 14) \
    X(CUBLAS_OP_N, 0) X(CUBLAS_OP_T, 1) X(CUBLAS_FILL_MODE_LOWER, 0) X(CUBLAS_FILL_MODE_UPPER, 1) \
    X(CUBLAS_DIAG_NON_UNIT, 0) X(CUBLAS_DIAG_UNIT, 1) X(CUBLAS_SIDE_RIGHT, 1) \
    X(CUBLAS_COMPUTE_32F, 68) X(CUBLAS_COMPUTE_64F, 70) X(CUBLAS_GEMM_DEFAULT, -1) \
    X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16) \
    X(CUFFT_R2C, 0x2a) X(CUFFT_C2C, 0x29) X(CUFFT_D2Z, 0x6a) X(CUFFT_Z2Z, 0x69) X(CUFFT_FORWARD, -1) X(CUFFT_INVERSE, 1)
/* clang-format on */

enum { FH_VENDOR_CONSTANTS(FH_CONSTANT) };

extern struct fh_cublas {
    FH_CUBLAS_FUNCTIONS(FH_FUNCTION_MEMBER)
    struct {
        FH_CUBLAS_TYPED(FH_FUNCTION_MEMBER, X, void, void, or)
    } typed[4];
} fh_cublas;

static inline int fh_cuda_precision(aclDataType dtype)
{
    return 2 * fh_dtype_in(dtype, FH_COMPLEXES) + (fh_real_of(dtype) == ACL_DOUBLE);
}

/* Calls a member of `functions`, and turns a failure into an ACL error with a text. */
#define FH_VENDOR(functions, name, ...) fh_cuda_vendor_status((functions).name(__VA_ARGS__), #name)
aclError fh_cuda_vendor_status(unsigned result, const char *function);

/* Calls use(stream, step) while no other thread is in these libraries, whose handles are one to a device. */
aclError fh_cuda_with_vendor(aclError (*use)(fh_cuda_stream *, const fh_step *), fh_cuda_stream *stream,
                             const fh_step *step);

/* The same for work that must not be captured, and cannot see a guard: it waits for the task's checks. */
aclError fh_cuda_with_vendor_unguarded(aclError (*use)(fh_cuda_stream *, const fh_step *),
                                       fh_cuda_stream *stream, const fh_step *step);

/* The handle, set to the stream's stream and scratch memory. */
aclError fh_cuda_blas(fh_cuda_stream *stream, cublasHandle_t *handle);

/* A real factor, as these libraries take it in that dtype. */
fh_value fh_cuda_factor_in(aclDataType dtype, double factor);
