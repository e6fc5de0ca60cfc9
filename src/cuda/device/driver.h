/* The CUDA driver API. */
#pragma once

#include "cuda/libraries/library.h"

typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;

/* NVIDIA's headers have these under the same tags, so the test that compares the two renames ours. */
#ifndef FH_CU_STRUCT
#define FH_CU_STRUCT(tag) struct tag
#endif

FH_CU_STRUCT(CUDA_MEMCPY2D_st)
{
    struct fh_cuda_rows {
        size_t x, y;
        unsigned memory_type;
        const void *host;
        CUdeviceptr address;
        void *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

FH_CU_STRUCT(CUDA_MEMCPY3D_PEER_st)
{
    struct fh_cuda_planes {
        size_t x, y, z, level;
        unsigned memory_type;
        const void *host;
        CUdeviceptr address;
        void *array;
        CUcontext context;
        size_t pitch, height;
    } from, to;
    size_t width, height, depth;
};

FH_CU_STRUCT(CUmemAllocationProp_st)
{
    unsigned type, handle_types, location_type;
    int device;
    void *for_windows;
    unsigned char flags[8];
};

FH_CU_STRUCT(CUmemAccessDesc_st)
{
    unsigned location_type;
    int device;
    unsigned access;
};

/* clang-format off */
#define FH_DRIVER_FUNCTIONS(X) \
    X(cuInit, , (unsigned)) \
    X(cuDriverGetVersion, , (int *)) \
    X(cuGetErrorString, , (unsigned, const char **)) \
    X(cuDeviceGetCount, , (int *)) \
    X(cuDeviceGet, , (int *, int)) \
    X(cuDeviceGetAttribute, , (int *, unsigned, int)) \
    X(cuDeviceCanAccessPeer, , (int *, int, int)) \
    X(cuDevicePrimaryCtxRetain, , (CUcontext *, int)) \
    X(cuCtxPushCurrent, _v2, (CUcontext)) \
    X(cuCtxPopCurrent, _v2, (CUcontext *)) \
    X(cuCtxEnablePeerAccess, , (CUcontext, unsigned)) \
    X(cuCtxDisablePeerAccess, , (CUcontext)) \
    X(cuPointerGetAttribute, , (void *, unsigned, CUdeviceptr)) \
    X(cuMemGetInfo, _v2, (size_t *, size_t *)) \
    X(cuMemAlloc, _v2, (CUdeviceptr *, size_t)) \
    X(cuMemFree, _v2, (CUdeviceptr)) \
    X(cuMemHostAlloc, , (void **, size_t, unsigned)) \
    X(cuMemFreeHost, , (void *)) \
    X(cuMemAddressReserve, , (CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)) \
    X(cuMemAddressFree, , (CUdeviceptr, size_t)) \
    X(cuMemCreate, , (unsigned long long *, size_t, const struct CUmemAllocationProp_st *, unsigned long long)) \
    X(cuMemRelease, , (unsigned long long)) \
    X(cuMemMap, , (CUdeviceptr, size_t, size_t, unsigned long long, unsigned long long)) \
    X(cuMemSetAccess, , (CUdeviceptr, size_t, const struct CUmemAccessDesc_st *, size_t)) \
    X(cuMemUnmap, , (CUdeviceptr, size_t)) \
    X(cuMemcpyAsync, , (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    X(cuMemcpy2DAsync, _v2, (const struct CUDA_MEMCPY2D_st *, CUstream)) \
    X(cuMemcpyPeerAsync, , (CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream)) \
    X(cuMemcpy3DPeerAsync, , (const struct CUDA_MEMCPY3D_PEER_st *, CUstream)) \
    X(cuMemsetD8Async, , (CUdeviceptr, unsigned char, size_t, CUstream)) \
    X(cuStreamCreate, , (CUstream *, unsigned)) \
    X(cuStreamDestroy, _v2, (CUstream)) \
    X(cuStreamQuery, , (CUstream)) \
    X(cuStreamSynchronize, , (CUstream)) \
    X(cuStreamWaitEvent, , (CUstream, CUevent, unsigned)) \
    X(cuStreamBeginCapture, _v2, (CUstream, unsigned)) \
    X(cuStreamEndCapture, , (CUstream, CUgraph *)) \
    X(cuGraphInstantiate, WithFlags, (CUgraphExec *, CUgraph, unsigned long long)) \
    X(cuGraphLaunch, , (CUgraphExec, CUstream)) \
    X(cuGraphDestroy, , (CUgraph)) \
    X(cuGraphExecDestroy, , (CUgraphExec)) \
    X(cuEventCreate, , (CUevent *, unsigned)) \
    X(cuEventDestroy, _v2, (CUevent)) \
    X(cuEventRecord, , (CUevent, CUstream)) \
    X(cuEventQuery, , (CUevent)) \
    X(cuEventSynchronize, , (CUevent)) \
    X(cuEventElapsedTime, _v2, (float *, CUevent, CUevent)) \
    X(cuModuleLoadData, , (CUmodule *, const void *)) \
    X(cuModuleUnload, , (CUmodule)) \
    X(cuModuleGetFunction, , (CUfunction *, CUmodule, const char *)) \
    X(cuFuncSetAttribute, , (CUfunction, unsigned, int)) \
    X(cuLaunchKernel, , (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                         CUstream, void **, void **))

#define FH_DRIVER_CONSTANTS(X) \
    X(CUDA_ERROR_INVALID_VALUE, 1) \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    X(CUDA_ERROR_NOT_READY, 600) \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
    X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704) \
    X(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, 705) \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
    X(CUDA_ERROR_LAUNCH_FAILED, 719) \
    X(CUDA_ERROR_NOT_SUPPORTED, 801) \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10) \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
    X(CU_MEMORYTYPE_DEVICE, 2) \
    X(CU_MEMORYTYPE_UNIFIED, 4) \
    X(CU_MEMHOSTALLOC_PORTABLE, 1) \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2) \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1) \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1) \
    X(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3) \
    X(CU_STREAM_NON_BLOCKING, 1) \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
    X(CU_EVENT_DISABLE_TIMING, 2) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)
/* clang-format on */

enum { FH_DRIVER_CONSTANTS(FH_CONSTANT) };

/* The calling thread's own stream. It does not wait for the streams that Foothill creates. */
#define FH_CU_STREAM_PER_THREAD ((CUstream)2)

extern struct fh_driver {
    FH_DRIVER_FUNCTIONS(FH_FUNCTION_MEMBER)
} fh_driver;

/* Loads and initialises it. */
aclError fh_cuda_start_driver(void);

aclError fh_cuda_driver_failed(unsigned result, const char *function) __attribute__((cold));

static inline aclError fh_cuda_status(unsigned result, const char *function)
{
    return result ? fh_cuda_driver_failed(result, function) : ACL_SUCCESS;
}

/* Calls the driver, and turns a failure into an ACL error with a text. */
#define FH_CU(function, ...) fh_cuda_status(fh_driver.function(__VA_ARGS__), #function)
