/* The CUDA back end. docs/cuda.md has a map of its files. */
#include "cuda/device/backend.h"

#include "cuda/device/device.h"

const fh_backend fh_cuda_backend = {
    .limits = {.longest_fft = 1 << 27, .longest_double_fft = 1 << 27, .chunk_elements = 1 << 24},
    .reaches = fh_cuda_reaches,
    .open = fh_cuda_open,
    .attribute = fh_cuda_attribute,
    .peer_access = fh_cuda_peer_access,
    .memory_info = fh_cuda_memory_info,
    .allocate = fh_cuda_allocate,
    .release = fh_cuda_release,
    .map = fh_cuda_map_memory,
    .unmap = fh_cuda_unmap_memory,
    .submitted = fh_cuda_submitted,
    .finished = fh_cuda_finished,
    .queue_create = fh_cuda_queue_create,
    .queue_destroy = fh_cuda_queue_destroy,
    .submit = fh_cuda_submit,
    .transfer_now = fh_cuda_transfer_now,
    .queue_wait = fh_cuda_queue_wait,
    .device_wait = fh_cuda_device_wait,
    .event_create = fh_cuda_event_create,
    .event_destroy = fh_cuda_event_destroy,
    .event_record = fh_cuda_event_record,
    .queue_wait_event = fh_cuda_queue_wait_event,
    .event_wait = fh_cuda_event_wait,
    .event_elapsed = fh_cuda_event_elapsed,
    .graph_create = fh_cuda_graph_create,
    .graph_submit = fh_cuda_graph_submit,
    .graph_destroy = fh_cuda_graph_destroy,
};
