#include "base/error.h"
#include "base/macros.h"
#include "runtime/schedule/state.h"

static fh_tickets unite(fh_tickets a, fh_tickets b)
{
    if (!a.newest || !b.newest)
        return a.newest ? a : b;
    return (fh_tickets){FH_MIN(a.oldest, b.oldest), FH_MAX(a.newest, b.newest)};
}

/* Work on a device */

/* The new ticket covers the memory that the back end took for the task itself. */
void fh_note_running(fh_queue *queue, uint64_t ticket)
{
    FH_LOCKED(FH_LOCK_QUEUES);
    uint64_t next = fh_queues.last_ticket + 1;
    queue->running = unite(queue->running, (fh_tickets){ticket ? ticket : next, next});
    fh_queue_changed(queue);
    fh_queues.last_ticket++; /* after busy_count, for fh_read_backlog */
}

static void retire(fh_queue *queue, uint64_t ticket)
{
    if (queue->probed.newest <= ticket)
        queue->probed.newest = 0;
    if (queue->running.newest <= ticket)
        queue->running.newest = 0;
    fh_queue_changed(queue);
}

aclError fh_wait_for_running(fh_queue *queue, int64_t deadline)
{
    uint64_t ticket = fh_queues.last_ticket;
    FH_TRY(fh_config.backend->async->wait(queue->native, deadline));
    FH_LOCKED(FH_LOCK_QUEUES);
    retire(queue, ticket);
    return ACL_SUCCESS;
}

/* Markers are recorded only when memory is allocated or freed, so launches do not pay for them. */
void fh_poll_running(fh_queue *queue)
{
    const fh_async *async = fh_config.backend->async;
    if (!queue->probed.newest && !queue->running.newest)
        return;
    if (async->wait(queue->native, 0) == ACL_SUCCESS)
        retire(queue, fh_queues.last_ticket);
    else if (queue->probed.newest && async->marker_wait(queue->probe, 0) == ACL_SUCCESS)
        retire(queue, queue->probed.newest);
    if (queue->probed.newest || !queue->running.newest || async->marker_record(queue->probe, queue->native))
        return;
    queue->probed = queue->running;
    queue->running.newest = 0;
}

/* The backlog */

uint64_t fh_last_ticket(void)
{
    return fh_queues.last_ticket;
}

static fh_tickets unfinished(const fh_queue *queue)
{
    fh_tickets tickets = unite(queue->probed, queue->running);
    const fh_entry *head = fh_queue_head(queue);
    return head ? unite(tickets, (fh_tickets){head->ticket, queue->newest_entry}) : tickets;
}

void fh_read_backlog(fh_backlog *backlog)
{
    backlog->horizon = fh_queues.last_ticket;
    backlog->count = 0;
    if (!fh_queues.busy_count)
        return;
    FH_LOCKED(FH_LOCK_QUEUES);
    for (fh_queue *queue = LIST_FIRST(&fh_queues.busy), *next = NULL; queue; queue = next) {
        next = LIST_NEXT(queue, in_busy);
        fh_poll_running(queue);
        fh_tickets tickets = unfinished(queue), *last = &backlog->range[FH_BACKLOG_RANGES - 1];
        if (backlog->count == FH_BACKLOG_RANGES) {
            *last = unite(*last, tickets);
            backlog->device[FH_BACKLOG_RANGES - 1] = FH_ANY_DEVICE;
        } else if (tickets.newest) {
            backlog->device[backlog->count] = queue->device;
            backlog->range[backlog->count++] = tickets;
        }
    }
}

bool fh_backlog_meets(const fh_backlog *backlog, int device, uint64_t after, uint64_t until)
{
    for (int i = 0; i < backlog->count; i++)
        if ((device == FH_ANY_DEVICE || backlog->device[i] == FH_ANY_DEVICE ||
             backlog->device[i] == device) &&
            backlog->range[i].oldest <= until && backlog->range[i].newest > after)
            return until > after;
    return until > backlog->horizon;
}

bool fh_backlog_empty(void)
{
    fh_backlog backlog;
    fh_read_backlog(&backlog);
    return backlog.count == 0;
}
