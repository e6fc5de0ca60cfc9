/* Primitives keep their tiles on the stack, and so does LAPACK. A caller whose stack is too short for that,
   or of unknown extent as a coroutine's is, borrows another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/thread.h"

/* The size of a worker's stack and of a borrowed one, and how much must be left for any plan to run. */
enum { FH_STACK_BYTES = 4 << 20, FH_STACK_NEEDED = 1 << 20 };

/* The addresses at which this thread has that much left. Empty until its first fh_call_with_room. */
typedef struct fh_stack_range {
    uintptr_t start, size;
} fh_stack_range;
extern FH_THREAD_LOCAL fh_stack_range fh_roomy_stack;

static inline bool fh_stack_has_room(void)
{
    return (uintptr_t)__builtin_frame_address(0) - fh_roomy_stack.start < fh_roomy_stack.size;
}

/* Calls the function where fh_stack_has_room. False, with no call, if memory ran out. */
bool fh_call_with_room(void (*function)(void *), void *argument);
