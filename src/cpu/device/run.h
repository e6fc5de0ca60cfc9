/* Running plans on the CPU. */
#pragma once

#include "plan/plan.h"

/* Chooses the instruction set and the thread count. Cheap after the first call; a bad setting fails every
 * time. */
aclError fh_cpu_configure(void);

/* Runs the steps of a bound plan on the calling thread and the pool, in the default floating-point mode. */
aclError fh_cpu_run(const fh_plan *plan);

/* Threaded memcpy (the ranges do not overlap) and memset. */
void fh_cpu_copy_bytes(void *to, const void *from, size_t size);
void fh_cpu_set_bytes(void *to, int value, size_t size);

int fh_cpu_threads(void);
