/* Writing the trace. Events pass through one fixed buffer, so a long run takes no more memory than a short
   one. All strings in them are the library's own, and none needs escaping. */
#include "runtime/stream/trace.h"

#include "base/error.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { LISTED_OPERANDS = 10, EVENT_LIMIT = FH_LABEL_SIZE + 1024, FIRST_HOST_TRACK = 1 << 30 };
_Static_assert(LISTED_OPERANDS *(sizeof(fh_text) + 96) <= FH_LABEL_SIZE, "a label must have room");

static struct {
    int file, process;
    int64_t origin;
    size_t used;
    char buffer[16 * EVENT_LIMIT];
} trace = {.file = -1};

static void write_buffer(void)
{
    for (size_t done = 0; trace.file >= 0 && done < trace.used;) {
        ssize_t written = write(trace.file, trace.buffer + done, trace.used - done);
        if (written > 0) {
            done += written;
        } else if (errno != EINTR) {
            fprintf(stderr, "foothill: FOOTHILL_TRACE ends here: %m\n");
            close(trace.file);
            trace.file = -1;
        }
    }
    trace.used = 0;
}

static __attribute__((format(printf, 1, 2))) void put(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t room = sizeof trace.buffer - trace.used;
    size_t length = vsnprintf(trace.buffer + trace.used, room, format, arguments);
    trace.used += FH_MIN(length, room - 1);
    va_end(arguments);
}

static void begin_event(const char *phase, const char *name, unsigned track)
{
    if (trace.used + EVENT_LIMIT > sizeof trace.buffer)
        write_buffer();
    put(",\n{\"ph\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%u", phase, name, trace.process, track);
}

/* Printed from an integer, because %f follows the client's locale. */
static void put_thousandths(const char *key, int64_t value)
{
    put("\"%s\":%" PRId64 ".%03d", key, value / 1000, (int)(value % 1000));
}

static void name_track(unsigned track, const char *kind, unsigned number)
{
    begin_event("M", "thread_name", track);
    put(",\"args\":{\"name\":\"%s %u\"}}", kind, number);
}

void fh_trace_track(unsigned track)
{
    FH_LOCKED(FH_LOCK_TRACE);
    name_track(track, "stream", track);
}

/* One for each thread, since events on one track must not overlap. */
static unsigned host_track(void)
{
    static FH_THREAD_LOCAL unsigned own;
    if (!own) {
        own = FIRST_HOST_TRACK + gettid();
        name_track(own, "host thread", own - FIRST_HOST_TRACK);
    }
    return own;
}

char *fh_trace_label(char label[FH_LABEL_SIZE], const fh_view *operands, int count)
{
    size_t length = 0;
    *label = '\0';
    for (int i = 0, member = 0; i < FH_MIN(count, LISTED_OPERANDS); i++) {
        const fh_view *view = &operands[i];
        member = i && view[-1].name == view->name ? member + 1 : 0;
        char suffix[16] = "";
        if (member || (i + 1 < count && view[1].name == view->name))
            snprintf(suffix, sizeof suffix, "[%d]", member);
        if (fh_view_in_memory(view))
            length += snprintf(label + length, FH_LABEL_SIZE - length, "\"%.48s%s\":\"%s %s\",", view->name,
                               suffix, fh_dtype_name(view->dtype), fh_shape_text(&view->shape).text);
    }
    return label;
}

/* A broadcast element counts once. */
static aclError add_bytes(void *total, const fh_step *step, const fh_view *view, bool written)
{
    (void)step, (void)written;
    double bytes = fh_dtype_bits(view->dtype) / 8.0;
    for (int d = 0; d < view->shape.rank; d++)
        bytes *= view->stride[d] ? (double)view->shape.dim[d] : 1;
    *(double *)total += bytes;
    return ACL_SUCCESS;
}

void fh_trace_task(unsigned track, const fh_task *task, int64_t start, int64_t end)
{
    double bytes = 0;
    fh_task_visit(task, add_bytes, &bytes);
    FH_LOCKED(FH_LOCK_TRACE);
    begin_event("X", task->name, track == FH_HOST_TRACK ? host_track() : track);
    put(",");
    put_thousandths("ts", FH_MAX(start - trace.origin, 0));
    put(",");
    put_thousandths("dur", end - start);
    put(",\"args\":{");
    if (task->kind == FH_TASK_PLAN && task->label)
        put("%s", task->label);
    else if (task->kind == FH_TASK_COPY || task->kind == FH_TASK_FILL)
        put("\"rows\":%zu,\"width\":%zu,", task->transfer.height, task->transfer.width);
    put("\"bytes\":%.0f,", bytes);
    put_thousandths("GB/s", (int64_t)FH_MIN(1000 * bytes / (double)FH_MAX(end - start, 1), 1e15));
    put("}}");
}

void fh_trace_flush(void)
{
    FH_LOCKED(FH_LOCK_TRACE);
    write_buffer();
}

/* The file is the parent's. */
static void stop_in_child(void)
{
    if (trace.file >= 0)
        close(trace.file);
    trace.file = -1;
}

__attribute__((constructor)) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, stop_in_child);
}

/* The format lets a crashed run's trace go without its closing bracket. */
__attribute__((destructor)) static void close_trace(void)
{
    FH_LOCKED(FH_LOCK_TRACE);
    if (trace.file < 0)
        return;
    put("\n]\n");
    write_buffer();
    stop_in_child();
}

/* A process that finds the file in use, such as a child that inherited the setting, writes PATH.PID. */
static int open_unshared(const char *path)
{
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC, file = open(path, flags, 0666);
    if (file >= 0 && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(file);
        char own[PATH_MAX + 16];
        snprintf(own, sizeof own, "%s.%d", path, getpid());
        return open(own, flags | O_TRUNC, 0666);
    }
    if (file >= 0 && ftruncate(file, 0) != 0)
        fh_log(FH_LOG_DEBUG, "FOOTHILL_TRACE is not a regular file");
    return file;
}

aclError fh_trace_open(const char *path)
{
    trace.file = open_unshared(path);
    if (trace.file < 0)
        return fh_fail(ACL_ERROR_INVALID_FILE,
                       "FOOTHILL_TRACE is \"%.512s\" (%m); it must be a file that can be written", path);
    trace.process = getpid();
    trace.origin = fh_now();

    put("[{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"Foothill\"}}",
        trace.process);
    return ACL_SUCCESS;
}
