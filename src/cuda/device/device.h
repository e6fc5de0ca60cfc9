/* GPUs and their contexts. Foothill shares each GPU's primary context with the rest of the process, and makes
   it current only for the length of a call. */
#pragma once

#include "base/error.h"
#include "cuda/device/driver.h"
#include "runtime/device/backend.h"

typedef struct fh_cuda_device {
    int number, handle;
    int multiprocessors, most_shared_bytes;
    int architecture; /* 90 for compute capability 9.0 */
    _Atomic(CUcontext) context;
} fh_cuda_device;

extern fh_cuda_device fh_cuda_devices[];
extern int fh_cuda_device_count;

aclError fh_cuda_open(int *device_count);
aclError fh_cuda_attribute(int number, aclrtDevAttr attribute, int64_t *value);
aclError fh_cuda_peer_access(int number, int peer_number, fh_peer_request request, bool *possible);
aclError fh_cuda_memory_info(int device, size_t *free, size_t *total);

/* Sets the device's `context`, unless that is done. */
aclError fh_cuda_retain_context(fh_cuda_device *device);

aclError fh_cuda_enter(fh_cuda_device *device);
void fh_cuda_leave(const aclError *entered);

/* Makes the device current until the end of the enclosing block, or returns from the function. */
#define FH_ON_DEVICE(device)                                                                 \
    __attribute__((cleanup(fh_cuda_leave))) const aclError entered_ = fh_cuda_enter(device); \
    FH_TRY(entered_)
