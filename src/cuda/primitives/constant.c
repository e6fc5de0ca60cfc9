/* The constant primitive. The plan lasts only for the call, so that waits for the copy. */
#include "plan/primitives/constant.h"

#include "cuda/device/run.h"

aclError fh_cuda_constant(fh_cuda_stream *stream, const fh_step *step)
{
    if (stream->capturing)
        return FH_NEEDS_HOST;
    FH_TRY(FH_CU(cuMemcpyAsync, (CUdeviceptr)fh_view_start(step->view), (CUdeviceptr)fh_step_params(step),
                 fh_constant_size(step->view), stream->handle));
    return FH_CU(cuStreamSynchronize, stream->handle);
}
