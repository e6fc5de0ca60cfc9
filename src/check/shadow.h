/* Checking mode's model of the device: what it knows of each allocation, and of the order of work.
   FH_LOCK_CHECK guards all of it. */
#pragma once

#include "check/report.h"
#include "tensor/byte_set.h"

/* Who is making a task. The host's own copies have stream 0. */
typedef struct fh_actor {
    const char *call;
    unsigned stream, slot;
    uint64_t tick;
    fh_site site;
} fh_actor;

typedef struct fh_access {
    fh_actor actor;
    fh_view view;
    bool written;
} fh_access;

typedef struct fh_shadow {
    fh_memory real;     /* where the bytes are; the client's addresses of device memory lead nowhere */
    fh_memory reserved; /* the client's addresses, if it is a reservation */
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

/* backend.c: how many bytes of addresses the client has for it. */
size_t fh_shadow_page_bytes(const fh_memory *memory);

/* memory.c: checks and records what a task touches, given all that `clock` says comes before it. Then points
   the task at the real bytes. */
void fh_shadow_task(fh_task *task, const fh_actor *actor, const fh_clock *clock);

void fh_report_access(const fh_access *access, const fh_block *block, const char *remark);

/* order.c */
extern fh_clock fh_host_clock;

/* faults.c: catching the host when it touches device memory, or pinned memory that a held copy uses. */
void fh_faults_catch(void);
void fh_guard_add(const fh_access *access, const fh_block *block);
void fh_guard_drop(uint64_t tick);
void fh_guards_drop_stream(unsigned stream);

/* Guards are lifted while work runs. These come in pairs, which may overlap. */
void fh_guards_lift(void);
void fh_guards_restore(void);
