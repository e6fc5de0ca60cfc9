/* Checking mode's model of the device: what it knows of each allocation, and of the order of work.
   FH_LOCK_CHECK guards all of it.

   Each task has a tick from one rising count. Each stream has a lane, and a clock that holds, for every lane,
   the last tick known to come before the stream's next task. The host has such a clock too: one for all its
   threads, because the order that they keep among themselves cannot be seen from here. */
#pragma once

#include "check/report.h"
#include "tensor/byte_set.h"

enum { FH_LANES = 128 }; /* streams beyond these share, which can hide a finding but never make one */

typedef struct fh_clock {
    uint64_t tick[FH_LANES];
} fh_clock;

/* Who is making a task. The host's own copies have stream 0. */
typedef struct fh_actor {
    const char *call;
    unsigned stream, lane;
    uint64_t tick;
    fh_site site;
} fh_actor;

typedef struct fh_access {
    fh_actor actor;
    fh_view view;
    bool written;
} fh_access;

typedef struct fh_shadow {
    fh_memory real; /* where the bytes are; the client's addresses of device memory lead nowhere */
    fh_site allocated, freed;
    fh_byte_set written; /* without words once all is, or if that is not followed */
    fh_access *pending;  /* oldest first: accesses that the host is not known to have waited for */
    size_t pending_count;
    uint64_t last_tick;
} fh_shadow;

/* NULL for staging memory. */
static inline fh_shadow *fh_shadow_of(const fh_block *block)
{
    return block->memory.kind == FH_MEMORY_STAGING ? NULL : block->memory.native.pointer;
}

/* check_memory.c: the back end's memory functions, which take the lock themselves where they need it. */
aclError fh_shadow_allocate(fh_memory *memory);
void fh_shadow_release(fh_memory *memory);
aclError fh_shadow_map(const fh_memory *reserved, size_t offset, size_t size, const fh_memory *physical,
                       size_t physical_offset);
aclError fh_shadow_unmap(const fh_memory *reserved, size_t offset, size_t size);

/* Checks and records what a task touches, given all that `clock` says comes before it. Then points the task
   at the real bytes. */
void fh_shadow_task(fh_task *task, const fh_actor *actor, const fh_clock *clock);

void fh_report_access(const fh_access *access, const fh_block *block, const char *remark);

/* check_backend.c */
extern fh_clock fh_host_clock;
void fh_run_held_work(uint64_t last_tick);

/* check_faults.c: catching the host when it touches device memory, or pinned memory that a held copy uses. */
void fh_faults_catch(void);
void fh_guard_add(const fh_access *access, const fh_block *block);
void fh_guard_drop(uint64_t tick);

/* Guards are lifted while work runs. */
void fh_guards_lift(void);
void fh_guards_restore(void);
