#include "cuda/jit/compiler.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/thread.h"
#include "cuda/jit/cache.h"
#include "cuda/jit/nvrtc.h"
#include "runtime/device/arguments.h"

static struct {
    FH_NVRTC_FUNCTIONS(FH_FUNCTION_MEMBER)
} nvrtc;

static char include_cub[PATH_MAX];
static bool has_cub;
static int header_count, architecture_count, *architectures;
static uint64_t fingerprint; /* of all that shapes the code, but for the program and the architecture */

/* Nothing is fused unless the source says so. Exact division and roots, and subnormals, are the default. */
static const char *const fixed_options[] = {"--std=c++17",
                                            "--fmad=false",
                                            "--device-as-default-execution-space",
                                            "--diag-suppress=177,550",
                                            "--ptxas-options=--verbose",
                                            "--no-cache"};

static aclError checked(unsigned result, const char *function)
{
    return result ? fh_fail(ACL_ERROR_RT_INTERNAL_ERROR, "%s failed with NVRTC error %u", function, result)
                  : ACL_SUCCESS;
}
#define NVRTC(function, ...) checked(nvrtc.function(__VA_ARGS__), #function)

static aclError list_architectures(void)
{
    FH_TRY(NVRTC(nvrtcGetNumSupportedArchs, &architecture_count));
    free(architectures);
    architectures = calloc(architecture_count, sizeof *architectures);
    return architectures ? NVRTC(nvrtcGetSupportedArchs, architectures) : fh_out_of_host_memory("compiling");
}

aclError fh_cuda_start_compiler(void)
{
    static fh_cuda_library library = {"libnvrtc.so.13", FH_NVRTC_FUNCTIONS(FH_FUNCTION_SYMBOL), &nvrtc,
                                      false};
    FH_TRY(fh_cuda_load_from_toolkit(&library, ACL_ERROR_RT_NO_DEVICE));
    FH_TRY(list_architectures());
    int version[2] = {0};
    FH_TRY(NVRTC(nvrtcVersion, &version[0], &version[1]));
    fingerprint = fh_cuda_hash(0, version, sizeof version);
    for (int i = 0; i < FH_COUNT(fixed_options); i++)
        fingerprint = fh_cuda_hash(fingerprint, fixed_options[i], strlen(fixed_options[i]));
    for (header_count = 0; fh_cuda_headers[header_count]; header_count++)
        fingerprint =
            fh_cuda_hash(fingerprint, fh_cuda_headers[header_count], strlen(fh_cuda_headers[header_count]));

    /* NVRTC looks for its other half on the loader's path alone, unless that is loaded already. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "libnvrtc-builtins.so.%d.%d", version[0], version[1]);
    fh_cuda_open_library(path);

    snprintf(path, sizeof path, "%s/include/cccl/cub/block", fh_cuda_toolkit());
    has_cub = access(path, R_OK) == 0;
    snprintf(include_cub, sizeof include_cub, "-I%s/include/cccl", fh_cuda_toolkit());
    return ACL_SUCCESS;
}

bool fh_cuda_has_cub(void)
{
    return has_cub;
}

typedef struct target {
    char name[24];
    bool is_ptx;
} target;

/* A GPU that NVRTC does not know gets PTX for the latest one before it, which the driver compiles. */
static target target_for(const fh_cuda_device *device)
{
    int latest = 0;
    for (int i = 0; i < architecture_count; i++)
        if (architectures[i] <= device->architecture)
            latest = FH_MAX(latest, architectures[i]);
    target chosen = {.is_ptx = latest != device->architecture};
    snprintf(chosen.name, sizeof chosen.name, chosen.is_ptx ? "compute_%d" : "sm_%d", latest);
    return chosen;
}

/* The compiler's log is the text of a failure, and otherwise lists registers and spills. */
static aclError compile(nvrtcProgram program, const char *name, const target *gpu)
{
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s", gpu->name);
    const char *options[FH_COUNT(fixed_options) + 2] = {architecture, include_cub};
    memcpy(options + 2, fixed_options, sizeof fixed_options);
    int64_t start = fh_now();
    unsigned result = nvrtc.nvrtcCompileProgram(program, FH_COUNT(options), options);

    size_t size = 0;
    FH_TRY(NVRTC(nvrtcGetProgramLogSize, program, &size));
    char *log = calloc(size + 1, 1), *rest = NULL;
    if (!log)
        return fh_out_of_host_memory("compiling");
    aclError status = NVRTC(nvrtcGetProgramLog, program, log);
    if (result)
        status =
            fh_fail(ACL_ERROR_RT_INTERNAL_ERROR, "NVRTC cannot compile a %s kernel for %s (error %u): %s",
                    name, gpu->name, result, log);
    else
        fh_log(FH_LOG_INFO, "compiled a %s kernel for %s in %" PRId64 " ms", name, gpu->name,
               (fh_now() - start) / 1000000);
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        fh_log(FH_LOG_DEBUG, "%s", line);
    free(log);
    return status;
}

static aclError take_code(nvrtcProgram program, bool is_ptx, fh_cuda_code *code)
{
    FH_TRY(is_ptx ? NVRTC(nvrtcGetPTXSize, program, &code->size)
                  : NVRTC(nvrtcGetCUBINSize, program, &code->size));
    if (!(code->bytes = malloc(code->size)))
        return fh_out_of_host_memory("compiling");
    return is_ptx ? NVRTC(nvrtcGetPTX, program, code->bytes) : NVRTC(nvrtcGetCUBIN, program, code->bytes);
}

static aclError make_code(const char *name, const char *text, const target *gpu, fh_cuda_code *code)
{
    nvrtcProgram program = NULL;
    FH_TRY(NVRTC(nvrtcCreateProgram, &program, text, "program.cu", header_count, fh_cuda_headers,
                 fh_cuda_header_names));
    aclError status = compile(program, name, gpu);
    if (!status)
        status = take_code(program, gpu->is_ptx, code);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

aclError fh_cuda_build_module(const fh_cuda_device *device, const char *name, const char *program,
                              CUmodule *module)
{
    const target gpu = target_for(device);
    char *key = NULL;
    if (asprintf(&key, "/* %s %016" PRIx64 " */\n%s", gpu.name, fingerprint, program) < 0)
        return fh_out_of_host_memory("compiling");
    fh_cuda_code code = fh_cuda_cache_read(key);
    aclError status = ACL_SUCCESS;
    if (!code.bytes && !(status = make_code(name, program, &gpu, &code)))
        fh_cuda_cache_write(key, code);
    if (!status)
        status = FH_CU(cuModuleLoadData, module, code.bytes);
    free(code.bytes);
    free(key);
    return status;
}
