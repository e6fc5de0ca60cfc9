/* Compiles only if Foothill's own declarations of NVIDIA's interfaces agree with NVIDIA's headers. */
#include <cublas_v2.h>
#include <cuda.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <nvrtc.h>
#include <stddef.h>

#define FH_CU_STRUCT(tag) struct our_##tag
#include "cuda/device/driver.h"
#include "cuda/jit/nvrtc.h"
#include "cuda/libraries/vendor.h"

/* The headers rename a function to its current version, so `name` is expanded before it is compared. */
#define TEXT(x) #x
#define SAME_FUNCTION(name, suffix, parameters)                                                         \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name##suffix), unsigned parameters), #name); \
    _Static_assert(__builtin_strcmp(TEXT(name), #name #suffix) == 0, #name " has another version");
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

#define SAME_SIZE(tag)                                                     \
    _Static_assert(sizeof(struct tag) == sizeof(struct our_##tag) &&       \
                       _Alignof(struct tag) == _Alignof(struct our_##tag), \
                   #tag);
#define SAME_MEMBER(tag, theirs, ours)                                                             \
    _Static_assert(offsetof(struct tag, theirs) == offsetof(struct our_##tag, ours) &&             \
                       sizeof(((struct tag *)0)->theirs) == sizeof(((struct our_##tag *)0)->ours), \
                   #theirs);

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): these name members */
#define SAME_ROWS(tag, theirs, ours)                       \
    SAME_MEMBER(tag, theirs##XInBytes, ours.x)             \
    SAME_MEMBER(tag, theirs##Y, ours.y)                    \
    SAME_MEMBER(tag, theirs##MemoryType, ours.memory_type) \
    SAME_MEMBER(tag, theirs##Host, ours.host)              \
    SAME_MEMBER(tag, theirs##Device, ours.address)         \
    SAME_MEMBER(tag, theirs##Array, ours.array)            \
    SAME_MEMBER(tag, theirs##Pitch, ours.pitch)
#define SAME_PLANES(tag, theirs, ours)              \
    SAME_ROWS(tag, theirs, ours)                    \
    SAME_MEMBER(tag, theirs##Z, ours.z)             \
    SAME_MEMBER(tag, theirs##LOD, ours.level)       \
    SAME_MEMBER(tag, theirs##Context, ours.context) \
    SAME_MEMBER(tag, theirs##Height, ours.height)

SAME_SIZE(CUDA_MEMCPY2D_st)
SAME_ROWS(CUDA_MEMCPY2D_st, src, from)
SAME_ROWS(CUDA_MEMCPY2D_st, dst, to)
SAME_MEMBER(CUDA_MEMCPY2D_st, WidthInBytes, width)
SAME_MEMBER(CUDA_MEMCPY2D_st, Height, height)

SAME_SIZE(CUDA_MEMCPY3D_PEER_st)
SAME_PLANES(CUDA_MEMCPY3D_PEER_st, src, from)
SAME_PLANES(CUDA_MEMCPY3D_PEER_st, dst, to)
SAME_MEMBER(CUDA_MEMCPY3D_PEER_st, WidthInBytes, width)
SAME_MEMBER(CUDA_MEMCPY3D_PEER_st, Height, height)
SAME_MEMBER(CUDA_MEMCPY3D_PEER_st, Depth, depth)

SAME_SIZE(CUmemAllocationProp_st)
SAME_MEMBER(CUmemAllocationProp_st, type, type)
SAME_MEMBER(CUmemAllocationProp_st, requestedHandleTypes, handle_types)
SAME_MEMBER(CUmemAllocationProp_st, location.type, location_type)
SAME_MEMBER(CUmemAllocationProp_st, location.id, device)
SAME_MEMBER(CUmemAllocationProp_st, win32HandleMetaData, for_windows)
SAME_MEMBER(CUmemAllocationProp_st, allocFlags, flags)

SAME_SIZE(CUmemAccessDesc_st)
SAME_MEMBER(CUmemAccessDesc_st, location.type, location_type)
SAME_MEMBER(CUmemAccessDesc_st, location.id, device)
SAME_MEMBER(CUmemAccessDesc_st, flags, access)
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#define FOLDED(condition) (__builtin_constant_p(condition) ? (condition) : 0)
_Static_assert(FOLDED(FH_CU_STREAM_PER_THREAD == CU_STREAM_PER_THREAD), "CU_STREAM_PER_THREAD");
_Static_assert(!CUDA_SUCCESS && !NVRTC_SUCCESS && !CUBLAS_STATUS_SUCCESS && !CUSOLVER_STATUS_SUCCESS &&
                   !CUFFT_SUCCESS,
               "success is 0");
