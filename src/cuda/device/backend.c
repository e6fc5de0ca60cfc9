/* The CUDA back end. docs/cuda.md has a map of its files. */
#include "cuda/device/backend.h"

#include "cuda/device/device.h"
#include "cuda/device/host.h"

static const fh_async async = {
    .stream_create = fh_cuda_stream_create,
    .stream_destroy = fh_cuda_stream_destroy,
    .wait = fh_cuda_stream_wait,
    .failure = fh_cuda_stream_failure,
    .trim = fh_cuda_stream_trim,
    .marker_create = fh_cuda_marker_create,
    .marker_destroy = fh_cuda_marker_destroy,
    .marker_record = fh_cuda_marker_record,
    .marker_await = fh_cuda_marker_await,
    .marker_wait = fh_cuda_marker_wait,
    .marker_elapsed = fh_cuda_marker_elapsed,
    .marker_time = fh_cuda_marker_time,
    .graph_create = fh_cuda_graph_create,
    .graph_run = fh_cuda_graph_run,
    .graph_destroy = fh_cuda_graph_destroy,
};

const fh_backend fh_cuda_backend = {
    .limits = {.longest_fft = 1 << 27, .chunk_elements = 1 << 24},
    .reaches = fh_cuda_reaches,
    .configure = fh_cuda_configure_host,
    .open = fh_cuda_open,
    .attribute = fh_cuda_attribute,
    .peer_access = fh_cuda_peer_access,
    .memory_info = fh_cuda_memory_info,
    .allocate = fh_cuda_allocate,
    .release = fh_cuda_release,
    .map = fh_cuda_map_memory,
    .unmap = fh_cuda_unmap_memory,
    .run = fh_cuda_stream_run,
    .transfer_now = fh_cuda_transfer_now,
    .async = &async,
};
