/* Compiles only if Foothill's own declarations of NVIDIA's interfaces agree with NVIDIA's headers. */
#include <cublas_v2.h>
#include <cuda.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <nvrtc.h>

#include "cuda/device/driver.h"
#include "cuda/jit/nvrtc.h"
#include "cuda/libraries/vendor.h"

/* The headers rename a function to its current version. */
#define TEXT(x) #x
#define SAME_FUNCTION(name, suffix, parameters)                                                         \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name##suffix), unsigned parameters), #name); \
    _Static_assert(sizeof TEXT(name) == sizeof #name #suffix, #name " has another version");
#define SAME_CONSTANT(name, value) _Static_assert((name) == (value), #name);

FH_DRIVER_FUNCTIONS(SAME_FUNCTION)
FH_DRIVER_CONSTANTS(SAME_CONSTANT)
FH_NVRTC_FUNCTIONS(SAME_FUNCTION)
FH_CUBLAS_FUNCTIONS(SAME_FUNCTION)
FH_CUSOLVER_FUNCTIONS(SAME_FUNCTION)
FH_CUFFT_FUNCTIONS(SAME_FUNCTION)
FH_EACH_PRECISION(FH_CUBLAS_TYPED, SAME_FUNCTION)
FH_EACH_PRECISION(FH_CUSOLVER_TYPED, SAME_FUNCTION)
FH_VENDOR_CONSTANTS(SAME_CONSTANT)
