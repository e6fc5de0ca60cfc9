#include "cpu/walk/walk.h"

#include <string.h>

#include "cpu/device/isa.h"
#include "cpu/walk/transfer.h"

typedef void philox_function(void *to, uint64_t first_byte, size_t size, uint64_t seed, uint64_t offset);
FH_DECLARE_FOR_ISAS(philox_function, fh_philox)

typedef struct walker {
    fh_walk *job;
    fh_evaluator *evaluator;
    fh_tile tile;
    struct {
        int64_t offset, rows, columns;
    } held[FH_PROGRAM_INPUTS]; /* the part of each input that the evaluator has */
} walker;

/* The operand's part of the tile, if kernels can use it where it is; otherwise rows with a NULL start. */
static fh_rows in_memory(const walker *w, int operand)
{
    const fh_view *view = &w->job->views[operand];
    const fh_layout *layout = &w->job->tiling.layout[operand];
    int size = fh_dtype_size(view->dtype);
    if (!(layout->packed || layout->by_rows) || size == 0 || !fh_view_in_memory(view))
        return (fh_rows){0};
    int64_t pitch = layout->packed ? w->tile.columns : layout->stride[1];
    return (fh_rows){view->data + w->tile.offset[operand] * size, pitch * size, layout->packed};
}

static void draw_words(const walker *w, fh_rows to, int operand)
{
    const fh_walk *j = w->job;
    const fh_layout *layout = &j->tiling.layout[operand];
    int64_t rows = layout->packed ? 1 : w->tile.rows, bytes = w->tile.rows / rows * to.pitch;
    for (int64_t r = 0; r < rows; r++) {
        uint64_t first = w->tile.offset[operand] + r * layout->stride[1];
        FH_CHOOSE_ISA(philox_function, fh_philox)
        (to.start + r * bytes, first * fh_dtype_size(j->views[operand].dtype), bytes, j->seed, j->offset);
    }
}

static void load(walker *w, int operand)
{
    const fh_walk *j = w->job;
    const fh_view *view = &j->views[operand];
    const fh_tile *tile = &w->tile;
    int i = operand - j->outputs;
    if (view->slot == FH_SLOT_SCALAR) {
        fh_set_uniform_input(w->evaluator, i, &view->value);
        return;
    }
    if (j->schedule.repeating >> i & 1) {
        if (w->held[i].offset == tile->offset[operand] && w->held[i].rows == tile->rows &&
            w->held[i].columns == tile->columns)
            return;
        w->held[i].offset = tile->offset[operand];
        w->held[i].rows = tile->rows;
        w->held[i].columns = tile->columns;
    }
    fh_rows rows = in_memory(w, operand);
    if (!rows.start) {
        rows = fh_value_buffer(w->evaluator, i, tile->columns);
        if (j->random && view->slot == FH_SLOT_INDEX)
            draw_words(w, rows, operand);
        else
            fh_tile_load(rows.start, view, &j->tiling, tile, operand);
    }
    fh_set_input(w->evaluator, i, rows);
}

/* Streams or scatters a result that the evaluator was given no target for. */
static void store(const walker *w, int output)
{
    const fh_walk *j = w->job;
    const fh_tile *tile = &w->tile;
    fh_rows to = in_memory(w, output), from = fh_evaluated(w->evaluator, output);
    int64_t bytes = tile->columns * fh_buffered_size(j->views[output].dtype);
    if (to.start) {
        bool packed = to.packed && from.packed;
        for (int64_t r = 0; r < (packed ? 1 : tile->rows); r++)
            fh_cpu_stream(to.start + r * to.pitch, from.start + r * from.pitch,
                          packed ? tile->rows * bytes : bytes);
        return;
    }
    if (!from.packed) { /* it lies in an operand's memory, so its buffer is not in use */
        fh_rows packed = fh_value_buffer(w->evaluator, j->schedule.program->result[output], tile->columns);
        fh_cpu_copy_rows(packed.start, packed.pitch, from.start, from.pitch, tile->rows, bytes);
        from = packed;
    }
    fh_tile_store(from.start, &j->views[output], &j->tiling, tile, output);
}

/* A plain copy needs no buffer if the rows of the output are dense. */
static bool copy_directly(const walker *w)
{
    const fh_walk *j = w->job;
    const fh_layout *to = j->tiling.layout, *from = to + 1;
    const fh_view *out = j->views, *in = out + 1;
    if (j->schedule.program->length || j->stream || j->operands != 2 || in->slot == FH_SLOT_SCALAR)
        return false;
    fh_rows target = in_memory(w, 0);
    int size = fh_dtype_size(out->dtype);
    if (target.packed && !from->packed)
        fh_tile_load(target.start, in, &j->tiling, &w->tile, 1);
    else if (size && !j->tiling.listed && to->stride[0] == 1 && from->stride[0] == 1 && fh_view_in_memory(in))
        fh_cpu_copy_rows(out->data + w->tile.offset[0] * size, to->stride[1] * size,
                         in->data + w->tile.offset[1] * size, from->stride[1] * size, w->tile.rows,
                         w->tile.columns * size);
    else
        return false;
    return true;
}

static void run_tile(walker *w)
{
    fh_walk *j = w->job;
    fh_rows targets[FH_PROGRAM_RESULTS];
    targets[0].start = NULL;
    for (int v = 0; v < j->outputs; v++)
        targets[v] = j->stream ? (fh_rows){0} : in_memory(w, v);
    for (int v = j->outputs; v < j->operands; v++)
        load(w, v);
    fh_evaluate(w->evaluator, w->tile.rows, w->tile.columns, targets);
    for (int v = 0; v < j->outputs; v++)
        if (!targets[v].start)
            store(w, v);
    if (!j->outputs && memchr(fh_evaluated(w->evaluator, 0).start, 1, w->tile.rows * w->tile.columns))
        atomic_store_explicit(&j->found, true, memory_order_relaxed);
}

void fh_walk_tiled(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    fh_walk *j = shared;
    FH_EVALUATOR(evaluator, &j->schedule, j->buffer_bytes);
    walker w;
    w.job = j;
    w.evaluator = &evaluator;
    for (int i = 0; i < j->operands - j->outputs; i++)
        w.held[i].offset = w.held[i].rows = 0;
    fh_tile next;
    fh_tile_seek(&j->tiling, &next, begin);
    for (int64_t number = begin; number < end && !atomic_load_explicit(&j->found, memory_order_relaxed);
         number++) {
        w.tile = next;
        if (number + 1 < end) {
            fh_tile_next(&j->tiling, &next);
            for (int v = j->stream ? j->outputs : 0; j->prefetch && v < j->operands; v++)
                fh_tile_prefetch(&j->views[v], &j->tiling, &next, v);
        }
        if (w.tile.columns > 0 && !copy_directly(&w))
            run_tile(&w);
    }
}
