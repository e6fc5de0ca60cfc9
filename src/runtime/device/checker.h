/* FOOTHILL_CHECK=1: what the rest of the library calls when fh_config.checking is set. A finding is written
   to stderr at once, and makes the process fail when it exits. */
#pragma once

#include "base/handle.h"
#include "runtime/device/settings.h"
#include "runtime/memory/memory.h"

/* Wraps a back end that runs on host memory, so as to hide device memory from the host. */
const fh_backend *fh_check_backend(const fh_backend *wrapped);

/* Starts the count of findings, and the report at exit. */
void fh_check_start(void);

/* For calls that need no settings but this one. */
static inline bool fh_checking(void)
{
    return __builtin_expect(fh_read_settings() == ACL_SUCCESS && fh_config.checking, 0);
}

/* Makes a finding of the failure that this thread has just recorded, about a block (under FH_LOCK_MEMORY; it
   may be NULL) or the one at an address. */
void fh_check_failure(const char *title, const fh_block *block);
void fh_check_failure_at(const char *title, const void *address);

/* These two may be called in either mode. The first remembers where a handle ended; `call` is a static
   string. The second makes a finding of the failure that a handle, unless NULL, has just caused. */
void fh_check_handle_ended(const void *handle, const char *call);
void fh_check_stale_handle(const void *handle);

/* Before a free: finds work that still needs the allocation. */
void fh_check_before_free(const char *call, fh_memory_kind kind, void *address);

/* Before an unmap, likewise. */
void fh_check_before_unmap(const fh_memory *reserved, size_t offset, size_t size);

/* Compares a copy's `kind` with where its pointers are. */
aclError fh_check_direction(const fh_task *task, aclrtMemcpyKind kind, fh_place to, fh_place from);

/* What the scheduler tells it of the order of work, without FH_LOCK_QUEUES.

   Each task has a tick from one rising count. Each stream has a slot, and a vector clock that holds, for
   every slot, the last tick known to come before the stream's next task. The host has such a clock too: one
   for all its threads, because the order that they keep among themselves cannot be seen from here. */

enum { FH_CLOCK_SLOTS = 128 }; /* streams beyond these share, which can hide a finding but never make one */

typedef struct fh_clock {
    uint64_t tick[FH_CLOCK_SLOTS];
} fh_clock;

typedef struct fh_checked_stream fh_checked_stream;

/* NULL if memory ran out. */
fh_checked_stream *fh_check_stream_begins(int device, unsigned id);
void fh_check_stream_ends(fh_checked_stream *stream);

/* Checks a task as it is submitted, points it at the real bytes, and gives it its tick. */
aclError fh_check_task(fh_checked_stream *stream, fh_task *task, uint64_t *tick);
void fh_check_task_starts(uint64_t tick);

/* What a wait that began now would come after. */
void fh_check_read_stream(fh_checked_stream *stream, fh_clock *clock);
void fh_check_read_device(int device, fh_clock *clock);

/* A stream, or the host if that is NULL, has waited for all that the clock covers. */
void fh_check_waited(fh_checked_stream *stream, const fh_clock *clock);

/* Held work is let run only between these. */
void fh_check_release_begins(void);
void fh_check_release_ends(void);
