/* The branch primitive. To wait for its flag would stall the stream, so its steps always run. */
#include "plan/primitives/branch.h"

#include "cuda/device/run.h"

aclError fh_cuda_branch(fh_cuda_stream *stream, const fh_step *step)
{
    (void)stream;
    (void)step;
    return ACL_SUCCESS;
}
