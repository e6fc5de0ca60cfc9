/* The parts of the CUDA back end's table; runtime/device/backend.h describes them. */
#pragma once

#include "runtime/device/backend.h"

bool fh_cuda_reaches(const void *address);
aclError fh_cuda_allocate(fh_memory *memory);
void fh_cuda_release(fh_memory *memory);
aclError fh_cuda_map_memory(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                            size_t physical_offset);
aclError fh_cuda_unmap_memory(const fh_memory *reserved, size_t offset, size_t size);

uint64_t fh_cuda_submitted(void);
uint64_t fh_cuda_finished(void);
aclError fh_cuda_queue_create(int device, unsigned id, void **handle);
void fh_cuda_queue_destroy(void *handle);
aclError fh_cuda_submit(void *handle, const fh_task *task);
aclError fh_cuda_transfer_now(int device, const fh_task *task);
aclError fh_cuda_queue_wait(void *handle, int32_t timeout);
aclError fh_cuda_device_wait(int device, int32_t timeout);

aclError fh_cuda_event_create(int device, bool timed, void **handle);
void fh_cuda_event_destroy(void *handle);
aclError fh_cuda_event_record(void *event_handle, void *queue_handle);
aclError fh_cuda_queue_wait_event(void *queue_handle, void *event_handle);
aclError fh_cuda_event_wait(void *handle, int32_t timeout);
aclError fh_cuda_event_elapsed(void *start, void *end, float *milliseconds);

aclError fh_cuda_graph_create(int device, const fh_task *tasks, size_t count, void **handle);
aclError fh_cuda_graph_submit(void *queue_handle, void *graph_handle);
void fh_cuda_graph_destroy(void *handle);
