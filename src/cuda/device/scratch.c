/* A stream's scratch memory. Tasks run in turn, so each starts again at the front of the block. */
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
static aclError add_block(fh_cuda_stream *stream, size_t needed)
{
    block *added = malloc(sizeof *added);
    if (!added)
        return fh_out_of_host_memory(stream->call);
    size_t grown = stream->blocks ? stream->blocks->size + stream->blocks->size / 2 : LEAST_BLOCK;
    *added = (block){NULL, FH_MAX(needed, grown), stream->blocks};
    aclError status =
        fh_staging_acquire("scratch memory", stream->device->number, added->size, &added->address);
    if (status)
        free(added);
    else
        stream->blocks = added;
    return status;
}

aclError fh_cuda_scratch(fh_cuda_stream *stream, size_t size, char **address)
{
    size_t end = stream->scratch_used + FH_ROUND_UP(size, ALIGNMENT);
    if (!stream->blocks || end > stream->blocks->size)
        FH_TRY(add_block(stream, end));
    *address = (char *)stream->blocks->address + stream->scratch_used;
    stream->scratch_used = end;
    return ACL_SUCCESS;
}

void fh_cuda_trim_scratch(fh_cuda_stream *stream, size_t kept)
{
    block **link = stream->blocks && stream->blocks->size <= kept ? &stream->blocks->older : &stream->blocks;
    while (*link) {
        block *dropped = *link;
        *link = dropped->older;
        fh_staging_release(dropped->address);
        free(dropped);
    }
}
