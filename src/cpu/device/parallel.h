/* Sharing work between threads. */
#pragma once

#include <stdint.h>

/* Does items [begin, end) of a job. `thread` is below the thread count given to fh_parallel. */
typedef void fh_work(void *job, int64_t begin, int64_t end, int thread);

/* How many threads pay off for a job that would take one thread about that long. */
int fh_threads_for(double nanoseconds);

/* Gives each of at most `threads` threads one block of the items, and returns when all are done. With one
   thread this is a plain call. Results must not depend on where the blocks are cut. */
void fh_parallel(int threads, int64_t items, fh_work *work, void *job);
