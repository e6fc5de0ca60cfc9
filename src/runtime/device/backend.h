/* What the runtime needs from a kind of device. The runtime checks arguments and keeps handles, contexts, the
   register and cache of allocations, subscriptions and captures, and orders the work. A back end has memory
   and runs tasks.

   Any function may be called from any thread, with locks up to FH_LOCK_CHECK held unless it is one that
   waits. Failures go through fh_fail. `device` is the back end's own number, before
   ASCEND_RT_VISIBLE_DEVICES. */
#pragma once

#include "runtime/stream/task.h"

/* What a wait returns, with no message, when its timeout ends first. A timeout of 0 is a query. */
enum { FH_NOT_READY = -1 };

/* The size of a huge page, and the unit of virtual memory. */
#define FH_GRANULE ((size_t)2 << 20)

/* CANN documents 64, but its clients count on more. */
enum { FH_ALIGNMENT = 256 };

typedef enum fh_memory_kind {
    FH_MEMORY_DEVICE,
    FH_MEMORY_PINNED,
    FH_MEMORY_STAGING,  /* device memory that no client sees */
    FH_MEMORY_RESERVED, /* addresses without memory */
    FH_MEMORY_PHYSICAL, /* memory without addresses */
} fh_memory_kind;

/* The runtime sets the first line, and the back end the second. */
typedef struct fh_memory {
    fh_memory_kind kind;
    int device;
    size_t capacity;

    char *address; /* aligned to FH_ALIGNMENT; to FH_GRANULE for a reservation */
    union {
        void *pointer;
        int64_t number;
    } native;
} fh_memory;

typedef enum fh_peer_request { FH_PEER_QUERY, FH_PEER_ENABLE, FH_PEER_DISABLE } fh_peer_request;

/* For a back end whose work goes on after `run` has returned. It has streams, which run their work in order,
   and markers, which are points in a stream. Waits end at a deadline on fh_now's clock. Functions that do not
   wait may find FH_LOCK_QUEUES held, unless they say otherwise. */
typedef struct fh_async {
    aclError (*stream_create)(int device, void **stream); /* without that lock */
    void (*stream_destroy)(void *stream);                 /* with it, once the tasks are done */
    aclError (*wait)(void *stream, int64_t deadline);

    /* Like `run`, these come one at a time for a stream, and without that lock. The first returns, once, the
       first failure of finished work. The second gives back memory that the stream keeps for later tasks. */
    aclError (*failure)(void *stream);
    void (*trim)(void *stream, bool all);

    aclError (*marker_create)(int device, bool timed, void **marker);
    void (*marker_destroy)(void *marker);
    aclError (*marker_record)(void *marker, void *stream);
    aclError (*marker_await)(void *marker, void *stream);
    aclError (*marker_wait)(void *marker, int64_t deadline);
    aclError (*marker_elapsed)(void *start, void *end, float *milliseconds);
    aclError (*marker_time)(void *marker, int64_t *time); /* when it was reached */

    /* A faster replay of captured tasks than running each; `graph` stays NULL if there is none. The tasks are
       in an order that keeps every dependency. A graph may be destroyed while it runs. */
    aclError (*graph_create)(int device, const fh_task *tasks, size_t count, void **graph);
    aclError (*graph_run)(void *stream, void *graph);
    void (*graph_destroy)(void *graph);
} fh_async;

typedef struct fh_backend {
    fh_limits limits;
    /* Operators may be given memory that the runtime did not allocate. Such a back end stands in for as many
       devices as the settings ask for. */
    bool runs_on_host_memory;
    /* Optional: whether it is such memory of the device's, from another library. FH_LOCK_MEMORY is held. */
    bool (*reaches)(const void *address);

    /* Devices. `configure` reads settings, and `open` comes before all else. Each is tried again if it
       fails. */
    aclError (*configure)(void);
    aclError (*open)(int *device_count);
    aclError (*attribute)(int device, aclrtDevAttr attribute, int64_t *value);
    /* Of two devices. Without it, each can always reach the other's memory. */
    aclError (*peer_access)(int device, int peer, fh_peer_request request, bool *possible);

    /* Memory. `release` and `unmap` are called only when no work needs it. */
    aclError (*memory_info)(int device, size_t *free, size_t *total);
    aclError (*allocate)(fh_memory *memory);
    void (*release)(fh_memory *memory);
    aclError (*map)(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                    size_t physical_offset);
    aclError (*unmap)(const fh_memory *reserved, size_t offset, size_t size);

    /* Neither is given a host task, and `task` is valid only during the call. `stream` is NULL without
       `async`. `transfer_now` is on no stream, waits for none, and is done when it returns. */
    aclError (*run)(void *stream, const fh_task *task);
    aclError (*transfer_now)(int device, const fh_task *task);
    const fh_async *async;
} fh_backend;

extern const fh_backend fh_cpu_backend, fh_cuda_backend;

/* For a back end whose memory is the host's: any kind but physical, at addresses that stay the runtime's once
   they are released. The first sets `address` and `native`, or errno. Both take FH_LOCK_MEMORY. */
bool fh_arena_allocate(fh_memory *memory);
void fh_arena_release(const fh_memory *memory);

/* Device memory for one run of a plan, from the runtime's cache. Release it once the run has been submitted,
   and call neither with FH_LOCK_QUEUES held. */
aclError fh_staging_acquire(const char *call, int device, size_t size, void **address);
void fh_staging_release(void *address);
