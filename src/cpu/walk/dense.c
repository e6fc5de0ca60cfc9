#include "cpu/walk/dense.h"

#include <string.h>

enum {
    LINE = 64,
    SHORTEST_ROW = 1024,   /* bytes of the first operand; tiles gather shorter rows together */
    STRETCHES = 4,         /* a processor reads ahead further in several places than in one */
    SHORTEST_DIVIDED = 64, /* pieces */
    AHEAD = 1024,          /* bytes */
};

typedef struct operand {
    const fh_route *route;
    int64_t step;     /* bytes from one element of a row to the next: its size, or 0 */
    const char *held; /* the element that `buffer` repeats */
    int64_t repeats;
    fh_buffer buffer;
} operand;

/* A thread takes turns between stretches of its range. */
typedef struct stretch {
    int64_t position, end, row_end;
    char *at[FH_MAX_OPERANDS];
} stretch;

typedef struct sweeper {
    fh_pipeline *job;
    int operands;
    fh_buffer result;
    operand operand[FH_MAX_OPERANDS];
} sweeper;

bool fh_sweep_suits(const fh_pipeline *j)
{
    int last = j->views->shape.rank - 1;
    if (last < 0 || (last > 0 && j->views->shape.dim[last] * fh_dtype_size(j->views->dtype) < SHORTEST_ROW))
        return false;
    for (int v = 0; v < j->first_input + j->inputs; v++) {
        const fh_view *view = &j->views[v];
        if (view->slot == FH_SLOT_INDEX || !fh_dtype_size(view->dtype) ||
            (view->stride[last] != 1 && (view->stride[last] != 0 || v < j->first_input)))
            return false;
    }
    return true;
}

static void enter_row(const sweeper *w, stretch *s)
{
    const fh_view *views = w->job->views;
    int last = views->shape.rank - 1;
    int64_t index[FH_MAX_RANK], rest = s->position;
    for (int d = last; d > 0; rest /= views->shape.dim[d--])
        index[d] = rest % views->shape.dim[d];
    index[0] = rest;
    s->row_end = FH_MIN(s->position - index[last] + views->shape.dim[last], s->end);
    for (int v = 0; v < w->operands; v++) {
        int64_t offset = 0;
        for (int d = 0; d <= last; d++)
            offset += index[d] * views[v].stride[d];
        s->at[v] = fh_view_in_memory(&views[v])
                       ? fh_view_start(&views[v]) + offset * fh_dtype_size(views[v].dtype)
                       : (char *)&views[v].value;
    }
}

/* The next n elements of an input, in the kernel's dtype. */
static const void *load(operand *in, const fh_view *view, const char *at, int64_t n)
{
    if (in->step && !in->route->length)
        return at;
    if (in->step) {
        fh_cpu_cast(in->route, n, in->buffer.bytes, at);
    } else if (in->held != at || in->repeats < n) {
        fh_fill_cast(in->buffer.bytes, n, at, view->dtype, in->route);
        in->held = at;
        in->repeats = n;
    }
    return in->buffer.bytes;
}

/* Takes the inputs through the kernel and the output's casts to the output. */
static void finish(sweeper *w, char *target, const void *const *inputs, int64_t n)
{
    const fh_pipeline *j = w->job;
    operand *out = w->operand;
    char *last = j->stream ? out->buffer.bytes : target;
    const void *result = inputs[0];
    if (j->loop) {
        char *to = out->route->length ? w->result.bytes : last;
        j->loop(n, to, inputs);
        result = to;
    }
    if (out->route->length) {
        fh_cpu_cast(out->route, n, last, result);
        result = last;
    }
    if (j->stream)
        fh_cpu_stream(target, result, n * out->step);
    else if (result != target)
        memmove(target, result, n * out->step);
}

static void evaluate(sweeper *w, const stretch *s, int64_t n)
{
    fh_pipeline *j = w->job;
    const void *inputs[FH_MAX_INPUTS] = {NULL, j->table};
    for (int v = j->first_input; v < w->operands; v++)
        inputs[v - j->first_input] = load(&w->operand[v], &j->views[v], s->at[v], n);
    if (j->first_input) {
        finish(w, s->at[0], inputs, n);
        return;
    }
    j->loop(n, w->result.bytes, inputs);
    if (memchr(w->result.bytes, 1, n))
        atomic_store_explicit(&j->found, true, memory_order_relaxed);
}

static void run_piece(sweeper *w, stretch *s)
{
    fh_pipeline *j = w->job;
    if (s->position == s->row_end)
        enter_row(w, s);
    /* Pieces end where the first operand's cache lines do. */
    int64_t past_line = (int64_t)((uintptr_t)s->at[0] % LINE) >> __builtin_ctzll(w->operand->step | LINE);
    int64_t n = s->row_end - s->position;
    if (n > j->piece)
        n = j->piece - past_line;

    for (int v = j->stream; j->prefetch && v < w->operands; v++)
        for (int64_t i = 0; i < n * w->operand[v].step; i += LINE)
            __builtin_prefetch(s->at[v] + AHEAD + i);
    if (!j->loop && !j->stream && !w->operand[1].step && !w->operand[0].route->length)
        fh_fill_cast(s->at[0], n, s->at[1], j->views[1].dtype, w->operand[1].route);
    else
        evaluate(w, s, n);
    for (int v = 0; v < w->operands; v++)
        s->at[v] += n * w->operand[v].step;
    s->position += n;
}

void fh_sweep_run(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    fh_pipeline *j = shared;
    sweeper w;
    w.job = j;
    w.operands = j->first_input + j->inputs;
    for (int v = 0; v < w.operands; v++) {
        const fh_view *view = &j->views[v];
        w.operand[v].route = &j->params->route[1 - j->first_input + v];
        w.operand[v].step = view->stride[view->shape.rank - 1] * fh_dtype_size(view->dtype);
        w.operand[v].held = NULL;
    }

    /* An odd number of pieces keeps the stretches out of each other's cache sets. */
    bool divided = j->prefetch && end - begin > SHORTEST_DIVIDED * j->piece;
    int64_t length = divided ? (((end - begin) / (STRETCHES * j->piece) + 1) | 1) * j->piece : end - begin;
    stretch stretches[STRETCHES];
    int count = 0;
    for (int64_t first = begin; first < end; first += length, count++) {
        stretches[count].position = stretches[count].row_end = first;
        stretches[count].end = FH_MIN(first + length, end);
    }
    while (count && !atomic_load_explicit(&j->found, memory_order_relaxed))
        for (stretch *s = stretches; s < stretches + count; s++) {
            run_piece(&w, s);
            if (s->position == s->end)
                *s = stretches[--count];
        }
}
