/* FOOTHILL_TRACE: a file in the Trace Event format, which Perfetto opens. */
#pragma once

#include "runtime/stream/task.h"

/* Stands for the calling thread's own track, that of its synchronous copies. A stream's track is its id,
   which is never 0. */
enum { FH_HOST_TRACK = 0 };

aclError fh_trace_open(const char *path);
void fh_trace_flush(void);

/* Call these only if fh_config.tracing. Times are fh_now's. */
void fh_trace_track(unsigned track);
void fh_trace_task(unsigned track, const fh_task *task, int64_t start, int64_t end);

/* Describes an operator's first few tensors as the caller gave them, which its plan no longer shows. */
enum { FH_LABEL_SIZE = 3072 };
char *fh_trace_label(char label[FH_LABEL_SIZE], const fh_view *operands, int count) __attribute__((cold));
