/* A queue is a lane with a queue of the CPU back end in front. Work passes straight through that one, unless
   it is behind a host function. So the GPU never waits for the host: host functions may call the runtime, and
   the driver's hidden synchronisations cannot deadlock. */
#pragma once

#include <pthread.h>

#include "cuda/device/stream.h"
#include "runtime/stream/queue.h"

typedef struct fh_cuda_queue {
    fh_delegate delegate;
    void *front; /* NULL once destroyed; the rest then waits to be reused */
    unsigned id;
    pthread_mutex_t turn; /* guards the lane */
    fh_cuda_lane lane;

    /* The tickets of its tasks that are not known to be done; `oldest` is 0 if there are none. When `probe`
       is reached, those up to `probed` are done. */
    uint64_t oldest, newest, probed;
    CUevent probe;

    struct fh_cuda_queue *next;
} fh_cuda_queue;

/* Follows each piece of work that is put on the queue. */
void fh_cuda_count_task(fh_cuda_queue *queue);

/* Returns, once, the first failure that a kernel of the queue has reported. */
aclError fh_cuda_queue_failure(fh_cuda_queue *queue);

/* Waits for an event or, if that is NULL, for a stream. FH_NOT_READY once the deadline has passed. */
aclError fh_cuda_await(fh_cuda_device *device, CUevent event, CUstream stream, int64_t deadline);

/* Waits for all that has been put on any GPU. */
void fh_cuda_drain(void);
