/* Catching the host's own reads and writes through page protection. Device addresses are never accessible.
   Pinned memory is guarded while a held copy uses it, on the pages where it uses all of the allocation. */
#include "base/macros.h"
#include "base/thread.h"
#include "check/shadow.h"
#include "runtime/schedule/backlog.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_LIMIT = 64 };

typedef struct guard {
    char *start;
    size_t size;
    fh_access access;
} guard;

static guard guards[GUARD_LIMIT];
static int guard_count, lifts;
static bool guarding;
static struct sigaction earlier_handler;

static void protect(const guard *pages)
{
    mprotect(pages->start, pages->size, pages->access.written ? PROT_NONE : PROT_READ);
}

void fh_guards_lift(void)
{
    for (int i = 0; guarding && i < guard_count; i++)
        mprotect(guards[i].start, guards[i].size, PROT_READ | PROT_WRITE);
    guarding = false;
    lifts++;
}

/* Work that is already running may need the pages, so there are no guards until it has finished. */
static void start_guarding(void)
{
    if (guarding || lifts || !fh_backlog_empty())
        return;
    for (int i = 0; i < guard_count; i++)
        protect(&guards[i]);
    guarding = true;
}

void fh_guards_restore(void)
{
    lifts--;
    start_guarding();
}

void fh_guard_add(const fh_access *access, const fh_block *block)
{
    fh_span span = fh_view_span(&access->view);
    size_t page = getpagesize(), base = access->view.data - block->memory.address;
    size_t low = FH_ROUND_UP(base + span.low, page), high = base + span.high;
    high = high == block->size ? FH_ROUND_UP(high, page) : high / page * page;
    if (low >= high || guard_count == GUARD_LIMIT || !fh_view_without_gaps(&access->view))
        return;
    guards[guard_count++] = (guard){block->memory.address + low, high - low, *access};
    if (guarding)
        protect(&guards[guard_count - 1]);
    else
        start_guarding();
}

void fh_guard_drop(uint64_t tick)
{
    for (int i = guard_count - 1; i >= 0; i--)
        if (guards[i].access.actor.tick == tick)
            guards[i] = guards[--guard_count];
}

void fh_guards_drop_stream(unsigned stream)
{
    fh_guards_lift();
    for (int i = guard_count - 1; i >= 0; i--)
        if (guards[i].access.actor.stream == stream)
            guards[i] = guards[--guard_count];
    fh_guards_restore();
}

/* The access is tried again afterwards, without the guard that it hit. */
static void report_pinned(const char *address, const fh_block *block, const fh_site *site)
{
    FH_LOCKED(FH_LOCK_CHECK);
    const guard *hit = NULL;
    for (int i = 0; i < guard_count; i++)
        if (address >= guards[i].start && address < guards[i].start + guards[i].size)
            hit = !hit || guards[i].access.written ? &guards[i] : hit;
    fh_guards_lift();
    if (hit && fh_report_begin(hit->access.written ? "result read without synchronising"
                                                   : "buffer overwritten without synchronising",
                               site)) {
        fh_report_line(site, "the host %s byte %td", hit->access.written ? "touches" : "writes",
                       address - block->memory.address);
        fh_report_access(&hit->access, block, ", and nothing has waited for it");
        fh_report_allocation(block);
        fh_report_end();
    }
    if (hit)
        fh_guard_drop(hit->access.actor.tick);
    fh_guards_restore();
}

/* There is no memory behind the address, so the program cannot go on; nor could it on an NPU. */
static _Noreturn void report_and_exit(const char *address, const fh_block *block, const fh_site *site)
{
    bool pinned = block->memory.kind == FH_MEMORY_PINNED;
    if (fh_report_begin(pinned ? "memory used after it was freed" : "device pointer used as host memory",
                        site)) {
        fh_report_line(site, "the host touches byte %td of the allocation", address - block->memory.address);
        fh_report_allocation(block);
        fh_report_end();
    }
    fh_report_exit();
}

static void pass_on(int signal, siginfo_t *information, void *context)
{
    if (earlier_handler.sa_handler == SIG_DFL || earlier_handler.sa_handler == SIG_IGN) {
        sigaction(signal, &earlier_handler, NULL);
        raise(signal);
    } else if (earlier_handler.sa_flags & SA_SIGINFO) {
        earlier_handler.sa_sigaction(signal, information, context);
    } else {
        earlier_handler.sa_handler(signal);
    }
}

/* The fault comes from the client's own load or store, when it holds none of the library's locks. That is why
   this handler may do what others must not. */
static void on_fault(int signal, siginfo_t *information, void *context)
{
    int saved_errno = errno;
    const char *address = information->si_addr;
    fh_lock(FH_LOCK_MEMORY);
    const fh_block *found = information->si_code == SEGV_ACCERR ? fh_block_at(address) : NULL;
    bool ours = found && fh_shadow_of(found);
    fh_block block = ours ? *found : (fh_block){0};
    fh_unlock(FH_LOCK_MEMORY);
    if (!ours) {
        pass_on(signal, information, context);
        return;
    }
    fh_site site = fh_site_of_fault();
    if (block.memory.kind != FH_MEMORY_PINNED || block.freed)
        report_and_exit(address, &block, &site);
    report_pinned(address, &block, &site);
    errno = saved_errno;
}

/* The threads that had lifted the guards are not in the child. */
static void forget_lifts(void)
{
    lifts = 0;
}

void fh_faults_catch(void)
{
    static bool installed;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (!installed && (installed = sigaction(SIGSEGV, &action, &earlier_handler) == 0))
        pthread_atfork(NULL, NULL, forget_lifts);
}
