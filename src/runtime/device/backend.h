/* What the runtime needs from a kind of device. The runtime checks arguments and keeps handles, contexts, the
   register and cache of allocations, subscriptions and captures. A back end moves bytes and orders work.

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

typedef struct fh_backend {
    fh_limits limits;
    bool runs_on_host_memory; /* operators may be given memory that the runtime did not allocate */
    /* Optional: whether it is such memory of the device's, from another library. FH_LOCK_MEMORY is held. */
    bool (*reaches)(const void *address);

    /* Devices. `open` comes before all else, and is tried again if it fails. */
    aclError (*open)(int *device_count);
    aclError (*attribute)(int device, aclrtDevAttr attribute, int64_t *value);
    aclError (*peer_access)(int device, int peer, fh_peer_request request, bool *possible); /* two devices */

    /* Memory. `release` is called only when no work needs it; `unmap` must see to that itself. */
    aclError (*memory_info)(int device, size_t *free, size_t *total);
    aclError (*allocate)(fh_memory *memory);
    void (*release)(fh_memory *memory);
    aclError (*map)(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                    size_t physical_offset);
    aclError (*unmap)(const fh_memory *reserved, size_t offset, size_t size);

    /* Freed memory is reused once `finished` reaches what `submitted` was at the free. The first grows with
       each task that is left running; the second promises that all tasks up to that count are done. */
    uint64_t (*submitted)(void);
    uint64_t (*finished)(void);

    /* Queues, one for each stream; `id` names it in traces. Destroying one does not wait. */
    aclError (*queue_create)(int device, unsigned id, void **queue);
    void (*queue_destroy)(void *queue);

    /* `task` is valid only during the call. Staging memory comes from fh_staging_acquire. `transfer_now` is
       on no queue and waits for none. A wait returns, once, the first failure of the work before it. */
    aclError (*submit)(void *queue, const fh_task *task);
    aclError (*transfer_now)(int device, const fh_task *task);
    aclError (*queue_wait)(void *queue, int32_t timeout);
    aclError (*device_wait)(int device, int32_t timeout);

    /* Events. Waits are for the record that is the latest at the call, and none means no wait. An event may
       be destroyed while it is pending. `event_elapsed` is FH_NOT_READY until both are reached. */
    aclError (*event_create)(int device, bool timed, void **event);
    void (*event_destroy)(void *event);
    aclError (*event_record)(void *event, void *queue);
    aclError (*queue_wait_event)(void *queue, void *event);
    aclError (*event_wait)(void *event, int32_t timeout);
    aclError (*event_elapsed)(void *start, void *end, float *milliseconds);

    /* Optional: a faster replay of captured tasks than submitting each. They are in an order that keeps every
       dependency, and outlive the graph, which may be destroyed while it runs. */
    aclError (*graph_create)(int device, const fh_task *tasks, size_t count, void **graph);
    aclError (*graph_submit)(void *queue, void *graph);
    void (*graph_destroy)(void *graph);
} fh_backend;

extern const fh_backend fh_cpu_backend, fh_cuda_backend;

/* Device memory for one run of a plan, from the runtime's cache. Release it once the run has been submitted,
   and call neither with FH_LOCK_QUEUES held. */
aclError fh_staging_acquire(const char *call, int device, size_t size, void **address);
void fh_staging_release(void *address);
