/* NVRTC, NVIDIA's run-time compiler. */
#pragma once

#include "cuda/libraries/library.h"

typedef struct _nvrtcProgram *nvrtcProgram;

/* clang-format off */
#define FH_NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion, , (int *, int *)) \
    X(nvrtcGetNumSupportedArchs, , (int *)) \
    X(nvrtcGetSupportedArchs, , (int *)) \
    X(nvrtcCreateProgram, , (nvrtcProgram *, const char *, const char *, int, const char *const *, \
                             const char *const *)) \
    X(nvrtcCompileProgram, , (nvrtcProgram, int, const char *const *)) \
    X(nvrtcGetProgramLogSize, , (nvrtcProgram, size_t *)) \
    X(nvrtcGetProgramLog, , (nvrtcProgram, char *)) \
    X(nvrtcGetCUBINSize, , (nvrtcProgram, size_t *)) \
    X(nvrtcGetCUBIN, , (nvrtcProgram, char *)) \
    X(nvrtcGetPTXSize, , (nvrtcProgram, size_t *)) \
    X(nvrtcGetPTX, , (nvrtcProgram, char *)) \
    X(nvrtcDestroyProgram, , (nvrtcProgram *))
/* clang-format on */
