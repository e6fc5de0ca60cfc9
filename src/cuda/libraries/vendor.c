#include "cuda/libraries/vendor.h"

#include <pthread.h>
#include <string.h>

#include "aclnn/opdev/op_errno.h"
#include "runtime/device/settings.h"

enum { BLAS_WORKSPACE = 32 << 20 }; /* what NVIDIA recommends from Hopper on */

struct fh_cublas fh_cublas;

aclError fh_cuda_vendor_status(unsigned result, const char *function)
{
    if (!result)
        return ACL_SUCCESS;
    return fh_fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "%s failed with status %u", function, result);
}

aclError fh_cuda_with_vendor(aclError (*use)(fh_cuda_stream *, const fh_step *), fh_cuda_stream *stream,
                             const fh_step *step)
{
    static pthread_mutex_t turns[FH_MAX_DEVICES] = {[0 ... FH_MAX_DEVICES - 1] = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&turns[stream->device->number]);
    aclError status = use(stream, step);
    pthread_mutex_unlock(&turns[stream->device->number]);
    return status;
}

aclError fh_cuda_with_vendor_unguarded(aclError (*use)(fh_cuda_stream *, const fh_step *),
                                       fh_cuda_stream *stream, const fh_step *step)
{
    if (stream->capturing)
        return FH_NEEDS_HOST;
    bool failed = false;
    if (fh_cuda_has_checks(stream))
        FH_TRY(fh_cuda_wait_for_checks(stream, &failed));
    return failed ? ACL_SUCCESS : fh_cuda_with_vendor(use, stream, step);
}

aclError fh_cuda_blas(fh_cuda_stream *stream, cublasHandle_t *handle)
{
    static fh_cuda_library library = {"libcublas.so.13",
                                      FH_CUBLAS_FUNCTIONS(FH_FUNCTION_SYMBOL)
                                          FH_EACH_PRECISION(FH_CUBLAS_TYPED, FH_FUNCTION_SYMBOL),
                                      &fh_cublas, false};
    static cublasHandle_t handles[FH_MAX_DEVICES];
    FH_TRY(fh_cuda_load(&library, ACLNN_ERR_INNER));
    if (!(*handle = handles[stream->device->number]))
        FH_TRY(FH_VENDOR(fh_cublas, cublasCreate, handle));
    handles[stream->device->number] = *handle;
    char *workspace = NULL;
    FH_TRY(fh_cuda_scratch(stream, BLAS_WORKSPACE, &workspace));
    /* Sums stay in f32 to the end. TF32 is off unless it is asked for. */
    FH_TRY(FH_VENDOR(fh_cublas, cublasSetMathMode, *handle,
                     FH_CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    FH_TRY(FH_VENDOR(fh_cublas, cublasSetStream, *handle, stream->handle)); /* this resets the workspace */
    return FH_VENDOR(fh_cublas, cublasSetWorkspace, *handle, workspace, BLAS_WORKSPACE);
}

fh_value fh_cuda_factor_in(aclDataType dtype, double factor)
{
    fh_value value = {.c128 = {0, 0}};
    if (fh_real_of(dtype) == ACL_DOUBLE)
        value.f64 = factor;
    else
        memcpy(value.bytes, &(float){(float)factor}, sizeof(float));
    return value;
}
