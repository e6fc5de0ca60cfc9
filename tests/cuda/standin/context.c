/* Devices, contexts, errors and injected failures. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "standin.h"

enum { MOST_DEVICES = 4, DEEPEST = 8, MOST_FUNCTIONS = 256 };

struct CUctx_st {
    bool retained, has_peer;
};

static struct CUctx_st contexts[MOST_DEVICES];
static _Thread_local CUcontext stack[DEEPEST];
static _Thread_local int depth;
static bool initialised;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

typedef struct account {
    char function[48];
    long calls, first_failing, times;
    int result;
} account;

static account *account_of(const char *function)
{
    static account accounts[MOST_FUNCTIONS];
    account *found = accounts;
    while (*found->function && strcmp(found->function, function) != 0)
        found++;
    if (!*found->function)
        strncpy(found->function, function, sizeof found->function - 1);
    return found;
}

int enter(const char *function)
{
    pthread_mutex_lock(&lock);
    account *own = account_of(function);
    long since = own->calls++ - own->first_failing;
    return since >= 0 && since < own->times ? own->result : 0;
}

void leave(const int *entered)
{
    (void)entered;
    pthread_mutex_unlock(&lock);
}

void standin_fail(const char *function, int skipped, int times, int result)
{
    account *own = account_of(function);
    own->first_failing = own->calls + skipped;
    own->times = times;
    own->result = result;
}

long standin_calls(const char *function)
{
    return account_of(function)->calls;
}

long setting(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

void misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    abort();
}

CUcontext current_context(void)
{
    REQUIRE(depth > 0);
    return stack[depth - 1];
}

int device_of(CUcontext context)
{
    REQUIRE(context && context->retained);
    return (int)(context - contexts);
}

CUresult cuInit(unsigned flags)
{
    ENTER();
    REQUIRE(flags == 0);
    initialised = setting("STANDIN_DEVICES", 1) > 0;
    return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = (int)setting("STANDIN_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = error == CUDA_ERROR_OUT_OF_MEMORY     ? "out of memory"
            : error == CUDA_ERROR_NO_DEVICE       ? "no CUDA-capable device is detected"
            : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
                                                  : NULL;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    REQUIRE(initialised);
    *count = (int)setting("STANDIN_DEVICES", 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER();
    REQUIRE(initialised && ordinal < MOST_DEVICES);
    *device = ordinal;
    return CUDA_SUCCESS;
}

/* With one multiprocessor, grids are small and kernels loop over them. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER();
    int architecture = (int)setting("STANDIN_ARCHITECTURE", 90);
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 1,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 50 << 20,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = STANDIN_SHARED_BYTES,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = architecture / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = architecture % 10};
    REQUIRE(device < MOST_DEVICES);
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    ENTER();
    *can = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER();
    *context = &contexts[device];
    contexts[device].retained = true;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER();
    REQUIRE(context && context->retained && depth < DEEPEST);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    *context = current_context();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

static bool set_peer_access(CUcontext peer, bool enabled)
{
    CUcontext own = current_context();
    REQUIRE(peer && peer->retained && peer != own);
    bool changes = own->has_peer != enabled;
    own->has_peer = enabled;
    return changes;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER();
    REQUIRE(flags == 0);
    return set_peer_access(peer, true) ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    ENTER();
    return set_peer_access(peer, false) ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}
