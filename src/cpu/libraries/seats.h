/* Who may be inside OpenBLAS. It runs on the thread that calls it, and each such thread needs a seat:

   - OpenBLAS maps a buffer for each, and tries for ever if it cannot. A seat is a buffer that exists.
   - Its locks do not survive fork, which therefore waits until the seats are empty.
   - Its thread count is 1 for those who are seated, and the client's again once they have left. */
#pragma once

#include <stdbool.h>

/* OpenBLAS has buffers for only so many threads that call it at once. */
enum { FH_BLAS_MOST_CALLERS = 64 };

/* A library is loaded between these two, by one thread at a time, and never during a fork. */
void fh_loading_begin(void);
void fh_loading_end(void);

/* Opens OpenBLAS as dlopen does, without its threads. NULL, with `*short_of_memory` set, if the address
   space cannot hold what it maps as it loads. */
void *fh_seats_open(const char *file, bool *short_of_memory);

/* Whether there is a seat, or one can be made. */
bool fh_seats_exist(void);

/* Every call into OpenBLAS or LAPACKE stands between these two. They seat the calling thread, and the workers
   of any fh_parallel between them. `threaded` lets a lone factorisation share out its work. */
typedef struct fh_blas_outside {
    bool threaded;
} fh_blas_outside;
fh_blas_outside fh_blas_enter(bool threaded);
void fh_blas_leave(fh_blas_outside outside);

/* That of the fh_blas_enter in force on this thread. */
bool fh_blas_threaded(void);
