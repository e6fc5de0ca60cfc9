/* A lane's scratch memory. Its stream keeps tasks apart, so each starts again at the front of the block. */
#include <stdlib.h>

#include "base/macros.h"
#include "cuda/device/stream.h"
#include "runtime/device/arguments.h"

enum { ALIGNMENT = 256, LEAST_BLOCK = 1 << 20 };

typedef struct fh_cuda_block {
    void *address;
    size_t size;
    struct fh_cuda_block *older;
} block;

/* The new block could hold all that the task has had so far, so that its next run needs no other. */
static aclError add_block(fh_cuda_lane *lane, size_t needed)
{
    block *added = malloc(sizeof *added);
    if (!added)
        return fh_out_of_host_memory(lane->call);
    size_t grown = lane->blocks ? lane->blocks->size + lane->blocks->size / 2 : LEAST_BLOCK;
    *added = (block){NULL, FH_MAX(needed, grown), lane->blocks};
    aclError status =
        fh_staging_acquire("scratch memory", lane->device->number, added->size, &added->address);
    if (status)
        free(added);
    else
        lane->blocks = added;
    return status;
}

aclError fh_cuda_scratch(fh_cuda_lane *lane, size_t size, char **address)
{
    size_t end = lane->scratch_used + FH_ROUND_UP(size, ALIGNMENT);
    if (!lane->blocks || end > lane->blocks->size)
        FH_TRY(add_block(lane, end));
    *address = (char *)lane->blocks->address + lane->scratch_used;
    lane->scratch_used = end;
    return ACL_SUCCESS;
}

void fh_cuda_trim_scratch(fh_cuda_lane *lane, size_t kept)
{
    block **link = lane->blocks && lane->blocks->size <= kept ? &lane->blocks->older : &lane->blocks;
    while (*link) {
        block *dropped = *link;
        *link = dropped->older;
        fh_staging_release(dropped->address);
        free(dropped);
    }
}
