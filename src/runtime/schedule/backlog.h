/* Which work may still use a piece of memory. All that outlives its call has a ticket from one rising count.
   Only work with a ticket from the life of an allocation can know its address, so a stream that is stuck on
   older work, on this device or another, does not keep it from being reused. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Both ends are included. It is empty if `newest` is 0. */
typedef struct fh_tickets {
    uint64_t oldest, newest;
} fh_tickets;

enum { FH_BACKLOG_RANGES = 16, FH_ANY_DEVICE = -1 };

/* The tickets up to `horizon` whose work was unfinished, by stream. Streams beyond the room share a range. */
typedef struct fh_backlog {
    uint64_t horizon;
    int count;
    fh_tickets range[FH_BACKLOG_RANGES];
    int device[FH_BACKLOG_RANGES];
} fh_backlog;

uint64_t fh_last_ticket(void);

/* It takes FH_LOCK_QUEUES. Held work is left out: it is released before its memory is freed. */
void fh_read_backlog(fh_backlog *backlog);

/* Whether work of that device may be unfinished that has a ticket above `after`, and up to `until`. */
bool fh_backlog_meets(const fh_backlog *backlog, int device, uint64_t after, uint64_t until);

/* Whether all work is done, but for what is held. */
bool fh_backlog_empty(void);
