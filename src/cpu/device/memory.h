/* The memory functions of the CPU back end; runtime/device/backend.h describes them. */
#pragma once

#include "runtime/device/backend.h"

aclError fh_cpu_memory_info(int device, size_t *free, size_t *total);
aclError fh_cpu_allocate(fh_memory *memory);
void fh_cpu_release(fh_memory *memory);
aclError fh_cpu_map_memory(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                           size_t physical_offset);
aclError fh_cpu_unmap_memory(const fh_memory *reserved, size_t offset, size_t size);
