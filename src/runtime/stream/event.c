/* Events. The scheduler keeps their timing and ordering; their flags and their part in captures are here. */
#include "base/thread.h"
#include "runtime/device/arguments.h"
#include "runtime/graph/graph.h"

/* FH_LOCK_RUNTIME guards all that changes. */
typedef struct event_state {
    fh_event *scheduled;
    uint32_t flags;
    bool extended; /* from aclrtCreateEventExWithFlag */
    bool recorded, awaited;
    fh_capture_point captured; /* where the latest record was, if that was in a capture */
} event_state;

static aclError create(const char *call, aclrtEvent *event, uint32_t flags, bool extended)
{
    fh_context *context = NULL;
    FH_TRY(fh_current_context(call, &context));
    aclrtEvent handle = NULL;
    event_state *state = fh_handle_new(FH_HANDLE_EVENT, sizeof *state, &handle);
    if (!state)
        return fh_out_of_host_memory(call);
    *state = (event_state){.flags = flags, .extended = extended};
    aclError status = fh_event_create(context->device, flags & ACL_EVENT_TIME_LINE, &state->scheduled);
    if (status)
        fh_handle_free(FH_HANDLE_EVENT, handle);
    else
        *event = handle;
    return status;
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    FH_NOT_NULL(event);
    return create(__func__, event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE, false);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    FH_NOT_NULL(event);
    if (!flag || (flag & ACL_EVENT_EXTERNAL && flag != ACL_EVENT_EXTERNAL))
        return fh_fail(
            ACL_ERROR_RT_PARAM_INVALID,
            "%s: flag is 0x%x; it must be ACL_EVENT_EXTERNAL alone, or one or more of the other flags",
            __func__, flag);
    return create(__func__, event, flag, false);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag)
{
    FH_NOT_NULL(event);
    return create(__func__, event, flag, true);
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    FH_LOCKED(FH_LOCK_RUNTIME);
    FH_FIND(event_state, state, __func__, FH_HANDLE_EVENT, event);
    fh_event_destroy(state->scheduled);
    fh_end_handle(__func__, FH_HANDLE_EVENT, event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    fh_stream *found = NULL;
    FH_TRY(fh_find_stream(__func__, stream, &found));
    FH_LOCKED(FH_LOCK_RUNTIME);
    FH_FIND(event_state, state, __func__, FH_HANDLE_EVENT, event);
    if (found->capture && state->flags & ACL_EVENT_EXTERNAL)
        return fh_capture_external_event(__func__, found, event, true);
    if (found->capture) {
        fh_capture_mark(found, &state->captured);
        return ACL_SUCCESS;
    }
    FH_TRY(fh_event_record(state->scheduled, found->queue));
    state->recorded = true;
    state->awaited = false;
    state->captured.graph = NULL;
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    fh_stream *found = NULL;
    FH_TRY(fh_find_stream(__func__, stream, &found));
    FH_LOCKED(FH_LOCK_RUNTIME);
    FH_FIND(event_state, state, __func__, FH_HANDLE_EVENT, event);
    if (fh_capture_active(&state->captured))
        return fh_capture_wait(__func__, found, &state->captured);
    if (found->capture && state->flags & ACL_EVENT_EXTERNAL)
        return fh_capture_external_event(__func__, found, event, false);
    if (found->capture && state->recorded)
        return fh_fail(ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                       "%s: stream %u is being captured, but the event was recorded outside the capture and "
                       "is not ACL_EVENT_EXTERNAL",
                       __func__, found->id);
    if (found->capture)
        return ACL_SUCCESS;
    state->awaited = true;
    return fh_queue_await(found->queue, state->scheduled);
}

/* Waits that were queued before keep the record that they saw, so the reset need not be queued behind
   them. */
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    fh_stream *found = NULL;
    FH_TRY(fh_find_stream(__func__, stream, &found));
    FH_LOCKED(FH_LOCK_RUNTIME);
    FH_FIND(event_state, state, __func__, FH_HANDLE_EVENT, event);
    if (!found->capture)
        state->recorded = false;
    return ACL_SUCCESS;
}

/* What the host needs to wait on an event or ask about it, with no lock held. */
typedef struct event_snapshot {
    fh_event *scheduled;
    bool timed, extended, recorded, awaited;
} event_snapshot;

static aclError snapshot(const char *call, aclrtEvent event, event_snapshot *seen)
{
    FH_LOCKED(FH_LOCK_RUNTIME);
    FH_FIND(event_state, state, call, FH_HANDLE_EVENT, event);
    *seen = (event_snapshot){state->scheduled, state->flags & ACL_EVENT_TIME_LINE, state->extended,
                             state->recorded, state->awaited};
    if (fh_capture_active(&state->captured))
        return fh_fail(ACL_ERROR_RT_EVENT_CAPTURED,
                       "%s: the event was recorded in a capture, whose work does not run", call);
    return ACL_SUCCESS;
}

static aclError synchronize(const char *call, aclrtEvent event, int32_t timeout)
{
    event_snapshot seen = {0};
    FH_TRY(snapshot(call, event, &seen));
    FH_TRY(fh_check_timeout(call, timeout));
    aclError status = fh_event_wait(seen.scheduled, timeout);
    if (status == FH_NOT_READY)
        return fh_fail(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "%s: the event was not reached in %d ms", call,
                       timeout);
    return status;
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    return synchronize(__func__, event, -1);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)
{
    return synchronize(__func__, event, timeout);
}

/* Whether the latest record has been reached or, for `waits`, whether no stream is held up by it. */
static aclError query(const char *call, aclrtEvent event, bool waits, bool *complete)
{
    event_snapshot seen = {0};
    FH_TRY(snapshot(call, event, &seen));
    if (waits ? !seen.awaited : !seen.recorded) {
        *complete = waits || seen.extended;
        return ACL_SUCCESS;
    }
    aclError status = fh_event_wait(seen.scheduled, 0);
    *complete = status != FH_NOT_READY;
    return *complete ? status : ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status)
{
    FH_NOT_NULL(status);
    bool complete = false;
    FH_TRY(query(__func__, event, false, &complete));
    *status = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status)
{
    FH_NOT_NULL(status);
    bool complete = false;
    FH_TRY(query(__func__, event, false, &complete));
    *status = complete ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtQueryEventWaitStatus(aclrtEvent event, aclrtEventWaitStatus *status)
{
    FH_NOT_NULL(status);
    bool complete = false;
    FH_TRY(query(__func__, event, true, &complete));
    *status = complete ? ACL_EVENT_WAIT_STATUS_COMPLETE : ACL_EVENT_WAIT_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    FH_NOT_NULL(ms);
    event_snapshot start = {0}, end = {0};
    FH_TRY(snapshot(__func__, startEvent, &start));
    FH_TRY(snapshot(__func__, endEvent, &end));
    if (!start.recorded || !end.recorded)
        return fh_fail(ACL_ERROR_RT_INTERNAL_ERROR, "%s: %s has not been recorded", __func__,
                       start.recorded ? "endEvent" : "startEvent");
    if (!start.timed || !end.timed)
        return fh_fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "%s: %s was created without ACL_EVENT_TIME_LINE",
                       __func__, start.timed ? "endEvent" : "startEvent");
    aclError status = fh_event_elapsed(start.scheduled, end.scheduled, ms);
    if (status == FH_NOT_READY)
        return fh_fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                       "%s: an event has not been reached yet; synchronise first", __func__);
    return status;
}
