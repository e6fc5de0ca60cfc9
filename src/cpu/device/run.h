/* Running plans on the CPU. */
#pragma once

#include "plan/plan.h"

/* Reads FOOTHILL_ISA and FOOTHILL_THREADS. Cheap after the first call; a bad value fails every time. */
aclError fh_cpu_configure(void);

/* Runs the steps of a bound plan on the calling thread and its team, in the default floating-point mode. */
aclError fh_cpu_run(const fh_plan *plan);

/* Threaded memcpy (the ranges do not overlap) and memset. */
void fh_cpu_copy_bytes(void *to, const void *from, size_t size);
void fh_cpu_set_bytes(void *to, int value, size_t size);

int fh_cpu_threads(void);
