/* The parts of the CUDA back end's table; runtime/device/backend.h describes them. */
#pragma once

#include "runtime/device/backend.h"

bool fh_cuda_reaches(const void *address);
aclError fh_cuda_allocate(fh_memory *memory);
void fh_cuda_release(fh_memory *memory);
aclError fh_cuda_map_memory(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                            size_t physical_offset);
aclError fh_cuda_unmap_memory(const fh_memory *reserved, size_t offset, size_t size);

aclError fh_cuda_transfer_now(int device, const fh_task *task);

aclError fh_cuda_stream_create(int device, void **handle);
void fh_cuda_stream_destroy(void *handle);
aclError fh_cuda_stream_run(void *handle, const fh_task *task);
aclError fh_cuda_stream_wait(void *handle, int64_t deadline);
aclError fh_cuda_stream_failure(void *handle);
void fh_cuda_stream_trim(void *handle, bool all);

aclError fh_cuda_marker_create(int device, bool timed, void **handle);
void fh_cuda_marker_destroy(void *handle);
aclError fh_cuda_marker_record(void *handle, void *stream_handle);
aclError fh_cuda_marker_await(void *handle, void *stream_handle);
aclError fh_cuda_marker_wait(void *handle, int64_t deadline);
aclError fh_cuda_marker_elapsed(void *start, void *end, float *milliseconds);
aclError fh_cuda_marker_time(void *handle, int64_t *time);

aclError fh_cuda_graph_create(int device, const fh_task *tasks, size_t count, void **handle);
aclError fh_cuda_graph_run(void *stream_handle, void *graph_handle);
void fh_cuda_graph_destroy(void *handle);
