/* From the text of a program to a loaded module, by way of the disk cache or NVRTC. */
#pragma once

#include "cuda/device/device.h"

/* The files that a program may include. The build embeds them; both lists end with NULL. */
extern const char *const fh_cuda_header_names[], *const fh_cuda_headers[];

aclError fh_cuda_start_compiler(void);

/* Whether the toolkit has CUB's headers. */
bool fh_cuda_has_cub(void);

/* The device is current. `name` is for the log. */
aclError fh_cuda_build_module(const fh_cuda_device *device, const char *name, const char *program,
                              CUmodule *module);
