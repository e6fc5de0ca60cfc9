/* Counting findings, the findings that need no model of the device, and the report at exit. */
#include "check/report.h"

#include "base/error.h"
#include "base/log.h"
#include "base/thread.h"
#include "check/shadow.h"
#include "runtime/stream/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAILED_EXIT_STATUS = 86, REPORT_LIMIT = 50, LISTED_LEAKS = 10, REMEMBERED_HANDLES = 4096 };

/* FH_LOCK_REPORT guards these. */
static struct {
    const char *title;
    fh_site site;
} reported[REPORT_LIMIT];
static struct {
    const void *handle;
    const char *call;
    fh_site site;
} ended[REMEMBERED_HANDLES];
static size_t finding_count, report_count, ended_count;

static bool started, forked;
static int exit_status;

bool fh_report_begin(const char *title, const fh_site *site)
{
    fh_lock(FH_LOCK_REPORT);
    finding_count++;
    bool fresh = report_count < REPORT_LIMIT;
    for (size_t i = 0; fresh && i < report_count; i++)
        fresh = reported[i].title != title || memcmp(&reported[i].site, site, sizeof *site) != 0;
    if (!fresh) {
        fh_unlock(FH_LOCK_REPORT);
        return false;
    }
    reported[report_count].title = title;
    reported[report_count++].site = *site;
    fprintf(stderr, "foothill: finding: %s\n", title);
    return true;
}

void fh_report_end(void)
{
    fh_unlock(FH_LOCK_REPORT);
}

void fh_report_allocation(const fh_block *block)
{
    const fh_shadow *shadow = fh_shadow_of(block);
    fh_report_line(&shadow->allocated, "the %zu bytes of %s memory at %p were allocated", block->size,
                   block->memory.kind == FH_MEMORY_PINNED ? "pinned" : "device",
                   (void *)block->memory.address);
    if (block->freed)
        fh_report_line(&shadow->freed, "and freed");
}

void fh_check_failure(const char *title, const fh_block *block)
{
    fh_site site = fh_site_here();
    if (!fh_report_begin(title, &site))
        return;
    fh_report_line(&site, "%s", fh_error_text());
    if (block && fh_shadow_of(block))
        fh_report_allocation(block);
    fh_report_end();
}

void fh_check_failure_at(const char *title, const void *address)
{
    FH_LOCKED(FH_LOCK_MEMORY);
    fh_check_failure(title, fh_block_at(address));
}

void fh_check_handle_ended(const void *handle, const char *call)
{
    if (!fh_checking())
        return;
    fh_site site = fh_site_here();
    FH_LOCKED(FH_LOCK_REPORT);
    size_t next = ended_count++ % REMEMBERED_HANDLES;
    ended[next].handle = handle;
    ended[next].call = call;
    ended[next].site = site;
}

void fh_check_stale_handle(const void *handle)
{
    if (!handle || !fh_checking())
        return;
    fh_site site = fh_site_here();
    if (!fh_report_begin("handle used after its end", &site))
        return;
    fh_report_line(&site, "%s", fh_error_text());
    for (size_t i = 0; i < REMEMBERED_HANDLES; i++)
        if (ended[i].handle == handle)
            fh_report_line(&ended[i].site, "it ended in %s", ended[i].call);
    fh_report_end();
}

/* An NPU takes the direction from the pointers, so only mixing up the kinds of memory is a finding. */
aclError fh_check_direction(const fh_task *task, aclrtMemcpyKind kind, fh_place to, fh_place from)
{
    if (kind == ACL_MEMCPY_DEFAULT)
        return ACL_SUCCESS;
    bool said_to = kind != ACL_MEMCPY_HOST_TO_HOST && kind != ACL_MEMCPY_DEVICE_TO_HOST;
    bool said_from = kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    bool is_to = to == FH_PLACE_DEVICE, is_from = from == FH_PLACE_DEVICE;
    if (said_to + said_from == is_to + is_from) {
        if (said_to != is_to)
            fh_log(FH_LOG_WARNING, "%s: kind is %d, but the copy goes the other way", task->name, kind);
        return ACL_SUCCESS;
    }
    bool in_dst = said_to != is_to, is_device = in_dst ? is_to : is_from;
    const void *address = in_dst ? task->transfer.to : task->transfer.from;
    fh_fail(ACL_ERROR_RT_PARAM_INVALID,
            "%s: %s at %p is %s memory, but kind is %d, which takes %s memory there", task->name,
            in_dst ? "dst" : "src", address, is_device ? "device" : "host", kind,
            is_device ? "host" : "device");
    fh_check_failure_at(
        is_device ? "device pointer used as host memory" : "host pointer used as device memory", address);
    return ACL_ERROR_RT_PARAM_INVALID;
}

typedef struct leaks {
    size_t blocks, bytes;
} leaks;

static void report_leak(void *context, const fh_block *block)
{
    leaks *total = context;
    if (block->freed || !fh_shadow_of(block))
        return;
    total->bytes += block->size;
    if (total->blocks++ < LISTED_LEAKS) {
        fprintf(stderr, "foothill: leak: memory that was never freed\n");
        fh_report_allocation(block);
    }
}

static void report_leaks(void)
{
    leaks total = {0};
    fh_lock(FH_LOCK_MEMORY);
    fh_blocks_visit(report_leak, &total);
    fh_unlock(FH_LOCK_MEMORY);
    if (total.blocks > LISTED_LEAKS)
        fprintf(stderr, "foothill: leak: %zu bytes in %zu allocations in all\n", total.bytes, total.blocks);
    for (int kind = 0; kind < FH_HANDLE_KINDS; kind++) {
        size_t count = fh_handle_count(kind);
        size_t defaults = kind == FH_HANDLE_STREAM ? fh_handle_count(FH_HANDLE_CONTEXT) : 0;
        if (count > defaults)
            fprintf(stderr, "foothill: leak: %zu %s never %s\n", count - defaults, fh_handle_type_name(kind),
                    kind == FH_HANDLE_CONTEXT ? "destroyed or reset" : "destroyed");
    }
}

void fh_report_exit(void)
{
    fprintf(stderr, "foothill: %zu finding%s\n", finding_count, finding_count == 1 ? "" : "s");
    fh_trace_flush();
    fflush(NULL);
    _exit(exit_status ? exit_status : FAILED_EXIT_STATUS);
}

/* After the client's own exit handlers and destructors, which may still free things or make findings. */
__attribute__((destructor(101))) static void report_at_exit(void)
{
    if (!started)
        return;
    if (!forked)
        report_leaks();
    fh_lock(FH_LOCK_REPORT);
    if (finding_count)
        fh_report_exit();
    fh_unlock(FH_LOCK_REPORT);
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    exit_status = status & 0xFF;
}

/* What the parent found or allocated is the parent's to report. */
static void start_afresh_in_child(void)
{
    finding_count = report_count = 0;
    forked = started;
}

__attribute__((constructor)) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, start_afresh_in_child);
}

void fh_check_start(void)
{
    started = true;
    on_exit(note_exit_status, NULL);

    fh_site_here(); /* the first backtrace loads a library, which a signal handler must not do */
}
