/* FOOTHILL_CHECK=1: what the rest of the library calls when fh_config.checking is set. A finding is written
   to stderr at once, and makes the process fail when it exits. */
#pragma once

#include "base/handle.h"
#include "runtime/device/settings.h"
#include "runtime/memory/memory.h"

/* The CPU back end behind a layer that hides device memory from the host, holds work until something waits
   for it, and follows what is ordered before what. */
const fh_backend *fh_check_backend(void);

/* Starts the count of findings, and the report at exit. */
void fh_check_start(void);

/* For calls that need no settings but this one. */
static inline bool fh_checking(void)
{
    return __builtin_expect(fh_read_settings() == ACL_SUCCESS && fh_config.checking, 0);
}

/* Makes a finding of the failure that this thread has just recorded, about a block (under FH_LOCK_MEMORY; it
 * may be NULL) or the one at an address. */
void fh_check_failure(const char *title, const fh_block *block);
void fh_check_failure_at(const char *title, const void *address);

/* These two may be called in either mode. The first remembers where a handle ended; `call` is a static
 * string. The second makes a finding of the failure that a handle, unless NULL, has just caused. */
void fh_check_handle_ended(const void *handle, const char *call);
void fh_check_stale_handle(const void *handle);

/* Before a free: finds work that still needs the allocation. */
void fh_check_before_free(const char *call, fh_memory_kind kind, void *address);

/* Compares a copy's `kind` with where its pointers are. */
aclError fh_check_direction(const fh_task *task, aclrtMemcpyKind kind, fh_place to, fh_place from);

/* Exact, unlike fh_views_may_overlap, but it takes time in proportion to the views. */
bool fh_check_views_meet(const fh_view *a, const fh_view *b);
