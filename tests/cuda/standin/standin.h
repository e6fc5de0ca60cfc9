/* A stand-in for NVIDIA's driver and libraries, for tests on machines without a GPU. It is stricter than they
   are, and aborts at any misuse:

   - Work runs only when something waits for it, and freeing memory waits for nothing.
   - The host cannot touch device memory. Each access of a kernel is checked for bounds and alignment.
   - Mapped memory is open only to the devices that were named, and only a peer call copies between devices.
   - Kernels are compiled for the CPU from their own source. Threads meet at barriers and shuffles only, and
     all must come to the same one.

   Code from the real NVRTC loads too, but its launches do nothing.

   STANDIN_DEVICES, STANDIN_ARCHITECTURE, STANDIN_VERSION and STANDIN_MEGABYTES describe the machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include <cuda.h>

enum { STANDIN_SHARED_BYTES = 227 << 10 };

/* For tests: the call of `function` after `skipped` more fails with `result`, and so on for `times` calls. */
void standin_fail(const char *function, int skipped, int times, int result);
long standin_calls(const char *function);

long setting(const char *name, long otherwise);

_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REQUIRE(condition) ((condition) ? (void)0 : misuse("%s needs %s", __func__, #condition))

/* One lock guards everything. ENTER takes it until the function ends, and returns injected failures. */
int enter(const char *function);
void leave(const int *entered);
#define ENTER()                                                           \
    __attribute__((cleanup(leave))) const int injected = enter(__func__); \
    if (injected)                                                         \
    return injected

/* The calling thread must have a context. */
CUcontext current_context(void);
#define ENTER_CONTEXT() \
    ENTER();            \
    current_context()

int device_of(CUcontext context);

/* Where the bytes are kept, which must be in one allocation. Unless `pageable`, it is one of the driver's. */
void *reach(uint64_t address, size_t size, bool pageable);

/* Puts run(a copy of `data`) on the stream, or in the graph that it is capturing. */
void enqueue(CUstream stream, void (*run)(void *data), const void *data, size_t size);
#define ENQUEUE(stream, run, data) enqueue(stream, run, &(data), sizeof(data))
