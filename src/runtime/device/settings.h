/* The environment's settings. They are read by the first call that needs them and then stay fixed; while one
   is bad, every such call fails. */
#pragma once

#include "runtime/device/backend.h"
#include "runtime/device/chips.h"

#include <stdatomic.h>

enum { FH_MAX_DEVICES = 64 };

typedef struct fh_settings {
    _Atomic bool read, device_open;

    /* Valid after fh_read_settings. */
    bool checking, tracing;
    bool inspecting;         /* operator calls are checked or logged */
    const fh_limits *limits; /* of the chosen back end */
    const fh_chip *chip;
    fh_dtypes refused_dtypes; /* by the chip, when checking */
    size_t device_memory;     /* of each of the CPU's devices; 0 for all that the machine has */

    /* Valid after fh_open_device, and so wherever there is a context. */
    const fh_backend *backend;
    int device_count;
    int devices[FH_MAX_DEVICES]; /* the back end's number for each of the client's */
} fh_settings;

extern fh_settings fh_config;

aclError fh_read_settings_now(void);
aclError fh_open_device_now(void);

static inline aclError fh_read_settings(void)
{
    return atomic_load_explicit(&fh_config.read, memory_order_acquire) ? ACL_SUCCESS : fh_read_settings_now();
}

static inline aclError fh_open_device(void)
{
    return atomic_load_explicit(&fh_config.device_open, memory_order_acquire) ? ACL_SUCCESS
                                                                              : fh_open_device_now();
}
