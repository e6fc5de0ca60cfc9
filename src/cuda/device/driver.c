#include "cuda/device/driver.h"

#include "acl/acl_rt.h"
#include "base/error.h"

enum { LEAST_VERSION = 13000 };

struct fh_driver fh_driver;

static aclError code_for(unsigned result)
{
    if (result == FH_CUDA_ERROR_OUT_OF_MEMORY)
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    if (result == FH_CUDA_ERROR_NOT_SUPPORTED)
        return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    bool kernel_faulted =
        result == FH_CUDA_ERROR_ILLEGAL_ADDRESS ||
        (result >= FH_CUDA_ERROR_HARDWARE_STACK_ERROR && result <= FH_CUDA_ERROR_LAUNCH_FAILED);
    return kernel_faulted ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_ERROR_RT_DRV_INTERNAL_ERROR;
}

aclError fh_cuda_driver_failed(unsigned result, const char *function)
{
    const char *text = NULL;
    fh_driver.cuGetErrorString(result, &text);
    return fh_fail(code_for(result), "%s: %s (CUDA error %u)", function, text ? text : "unknown error",
                   result);
}

aclError fh_cuda_start_driver(void)
{
    static fh_cuda_library library = {"libcuda.so.1", FH_DRIVER_FUNCTIONS(FH_FUNCTION_SYMBOL), &fh_driver,
                                      false};
    FH_TRY(fh_cuda_load(&library, ACL_ERROR_RT_NO_DEVICE));
    int version = 0;
    if (FH_CU(cuInit, 0) || FH_CU(cuDriverGetVersion, &version))
        return fh_fail(ACL_ERROR_RT_NO_DEVICE, "FOOTHILL_DEVICE=cuda finds no usable GPU: %s",
                       fh_error_text());
    if (version < LEAST_VERSION)
        return fh_fail(ACL_ERROR_RT_NO_DEVICE,
                       "FOOTHILL_DEVICE=cuda needs a driver for CUDA 13 or later; this one is for %d.%d",
                       version / 1000, version % 1000 / 10);
    return ACL_SUCCESS;
}
