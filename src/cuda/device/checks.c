/* The host's side of the checks that kernels make on data, such as that an index is in range. */
#include <inttypes.h>
#include <stddef.h>

#include "aclnn/opdev/op_errno.h"
#include "cuda/device/stream.h"

aclError fh_cuda_adopt_guard(fh_cuda_stream *stream, void *guard)
{
    if (!stream->report) {
        void *pinned = NULL;
        FH_TRY(FH_CU(cuMemHostAlloc, &pinned, sizeof *stream->report,
                     FH_CU_MEMHOSTALLOC_PORTABLE | FH_CU_MEMHOSTALLOC_DEVICEMAP));
        *(fh_cuda_report *)pinned = (fh_cuda_report){.self = pinned};
        stream->report = pinned;
    }
    return FH_CU(cuMemcpyAsync, (CUdeviceptr)guard + offsetof(fh_cuda_guard, report),
                 (CUdeviceptr)&stream->report->self, sizeof stream->report->self, stream->handle);
}

aclError fh_cuda_prepare_checks(fh_cuda_stream *stream)
{
    if (stream->guard)
        return ACL_SUCCESS;
    void *guard = NULL;
    FH_TRY(fh_staging_acquire("scratch memory", stream->device->number, sizeof(fh_cuda_guard), &guard));
    /* In a graph this becomes a node, so each replay starts afresh. */
    aclError status = FH_CU(cuMemsetD8Async, (CUdeviceptr)guard, 0, sizeof(uint64_t), stream->handle);
    if (!status && !stream->capturing)
        status = fh_cuda_adopt_guard(stream, guard);
    stream->guard = status ? NULL : guard;
    if (status)
        fh_staging_release(guard);
    return status;
}

aclError fh_cuda_wait_for_checks(fh_cuda_stream *stream, bool *failed)
{
    uint64_t latest = 0;
    if (fh_cuda_has_checks(stream))
        FH_TRY(FH_CU(cuMemcpyAsync, (CUdeviceptr)&latest, (CUdeviceptr)stream->guard, sizeof latest,
                     stream->handle));
    FH_TRY(FH_CU(cuStreamSynchronize, stream->handle));
    *failed = latest > stream->checks_before_task;
    return ACL_SUCCESS;
}

static aclError explain(const fh_cuda_check *check, const fh_cuda_evidence *found)
{
#define INVALID(format, ...) \
    fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: " format, check->call, check->argument, __VA_ARGS__)
    switch (check->kind) {
    case FH_CHECK_INDEX:
        return INVALID("%s holds %" PRId64 "; it must be at least 0 and below %" PRId64, found->index,
                       check->bound);
    case FH_CHECK_SORTER:
        return INVALID("%s holds an index that is not from 0 to %" PRId64, check->bound - 1);
    case FH_CHECK_RANGE:
        return INVALID("the range of %s, %g to %g, is not finite", found->low, found->high);
    case FH_CHECK_BINS:
        return INVALID("%s holds a value that is negative, or not below the %" PRId64 " bins of the output",
                       check->bound);
    default:
        return INVALID("%s %s", check->text);
    }
}

aclError fh_cuda_take_failure(fh_cuda_stream *stream)
{
    fh_cuda_report *report = stream->report;
    if (!report || !__atomic_load_n(&report->filled, __ATOMIC_ACQUIRE))
        return ACL_SUCCESS;
    aclError status = explain(&report->check, &report->evidence);
    __atomic_store_n(&report->filled, 0, __ATOMIC_RELEASE);
    return status;
}
