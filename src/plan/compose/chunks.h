/* Cutting a job into chunks, so that its temporaries stay small. */
#pragma once

#include "tensor/view.h"

/* A chunk spans one index of the dimensions before `cut`, a range of that one, and all of the others. */
typedef struct fh_chunks {
    fh_shape whole;
    int cut;
    int64_t extent, start[FH_MAX_RANK];
} fh_chunks;

/* The first chunk of at most `capacity` positions in a shape that is not empty. Use it as
   do { ... } while (fh_chunks_next(&chunks)); */
fh_chunks fh_chunks_first(const fh_shape *whole, int64_t capacity);
bool fh_chunks_next(fh_chunks *chunks);

/* The chunk's part of a view. `dims` has a character for each dimension of the whole: the digit of the view's
   dimension that runs along it, or '-'. */
fh_view fh_chunk_of(const fh_chunks *chunks, const fh_view *view, const char *dims);
