/* What streams, events and copies need from graph capture. All but the last need FH_LOCK_RUNTIME. */
#pragma once

#include "runtime/device/context.h"

enum { FH_MAX_BRANCHES = 64 }; /* streams in one capture */

/* A point in a capture: how many tasks of each stream come before it. */
typedef struct fh_capture_point {
    aclmdlRI graph;
    uint32_t tasks[FH_MAX_BRANCHES];
} fh_capture_point;

/* For a stream that is being captured. */
aclError fh_capture_task(fh_stream *stream, const fh_task *task);
void fh_capture_mark(const fh_stream *stream, fh_capture_point *point);
void fh_capture_lose_stream(const char *call, fh_stream *stream);

/* Each replay will wait for the event before it starts, or record it when it ends. */
aclError fh_capture_external_event(const char *call, fh_stream *stream, aclrtEvent event, bool record);

/* Whether the point's capture is still going on. */
bool fh_capture_active(const fh_capture_point *point);

/* Makes a stream wait for a point of an active capture, which it joins if need be. */
aclError fh_capture_wait(const char *call, fh_stream *stream, const fh_capture_point *point);

/* Fails if a capture forbids this thread to make `call`, which would act at once and not be recorded. */
aclError fh_capture_allows(const char *call);
