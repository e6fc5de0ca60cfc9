/* The repeat primitive. The steps run on the device, and the host reads the flag after each round. */
#include "plan/primitives/repeat.h"

#include <inttypes.h>

#include "aclnn/opdev/op_errno.h"
#include "cuda/device/run.h"

aclError fh_cuda_repeat(fh_cuda_stream *stream, const fh_step *step)
{
    if (stream->capturing)
        return FH_NEEDS_HOST;
    const fh_repeat_params *params = fh_step_params(step);
    const fh_plan body = fh_repeated_steps(&(fh_plan){.name = stream->call}, step);
    for (int64_t round = 0;; round++) {
        uint8_t flag = 0;
        bool failed = false;
        FH_TRY(FH_CU(cuMemcpyAsync, (CUdeviceptr)&flag, (CUdeviceptr)fh_view_start(step->view), 1,
                     stream->handle));
        FH_TRY(fh_cuda_wait_for_checks(stream, &failed));
        if (failed || !flag)
            return ACL_SUCCESS;
        if (round == params->rounds)
            return fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: no convergence in %" PRId64 " rounds", stream->call,
                           round);
        FH_TRY(fh_cuda_run_steps(stream, &body));
    }
}
