#include "cpu/walk/tiled.h"

#include <string.h>

#include "cpu/device/isa.h"
#include "cpu/walk/transfer.h"

typedef void philox_function(void *to, uint64_t first_byte, size_t size, uint64_t seed, uint64_t offset);
FH_DECLARE_FOR_ISAS(philox_function, fh_philox)

/* A tile's elements, as dense rows. */
typedef struct block {
    char *start;
    int64_t pitch; /* in bytes */
    bool packed;   /* no gaps between the rows */
} block;

/* What one thread works with. An input's buffer is reused while the tile's part of that input stays the same.
 */
typedef struct worker {
    const fh_pipeline *job;
    fh_tile tile;
    struct {
        int64_t offset, rows, columns;
    } held[FH_MAX_INPUTS];
    fh_buffer scratch[2], input[FH_MAX_INPUTS];
} worker;

static block in_buffer(const worker *w, fh_buffer *to, int size)
{
    return (block){to->bytes, w->tile.columns * size, true};
}

/* The operand's part of the tile, if kernels can use it where it is; otherwise a block with a NULL start. */
static block in_memory(const worker *w, int operand)
{
    const fh_view *view = &w->job->views[operand];
    const fh_layout *layout = &w->job->tiling.layout[operand];
    int size = fh_dtype_size(view->dtype);
    if (!(layout->packed || layout->by_rows) || size == 0 || !fh_view_in_memory(view))
        return (block){0};
    int64_t pitch = layout->packed ? w->tile.columns : layout->stride[1];
    return (block){view->data + w->tile.offset[operand] * size, pitch * size, layout->packed};
}

static void cast(const fh_tile *tile, const fh_route *route, block to, block from)
{
    if (to.packed && from.packed)
        fh_cpu_cast(route, tile->rows * tile->columns, to.start, from.start);
    else
        for (int64_t r = 0; r < tile->rows; r++)
            fh_cpu_cast(route, tile->columns, to.start + r * to.pitch, from.start + r * from.pitch);
}

static void draw_words(const worker *w, block to, int operand, int size)
{
    const fh_pipeline *j = w->job;
    const fh_layout *layout = &j->tiling.layout[operand];
    int64_t rows = layout->packed ? 1 : w->tile.rows, bytes = w->tile.rows / rows * to.pitch;
    for (int64_t r = 0; r < rows; r++) {
        uint64_t first = w->tile.offset[operand] + r * layout->stride[1];
        FH_CHOOSE_ISA(philox_function, fh_philox)
        (to.start + r * bytes, first * size, bytes, j->seed, j->offset);
    }
}

void fh_fill_cast(void *to, int64_t count, const void *element, aclDataType dtype, const fh_route *route)
{
    fh_value value;
    if (route->length)
        fh_cpu_cast(route, 1, &value, element);
    fh_cpu_moves(fh_size_after(route, fh_buffered_size(dtype)))
        ->gather(to, route->length ? &value : element, &(fh_grid){1, count, 0, 0});
}

/* Sets a block to the value of an input that is a scalar. */
static void fill(const worker *w, block to, int i)
{
    const fh_view *view = &w->job->views[w->job->first_input + i];
    int64_t rows = to.packed ? 1 : w->tile.rows, count = w->tile.rows / rows * w->tile.columns;
    for (int64_t r = 0; r < rows; r++)
        fh_fill_cast(to.start + r * to.pitch, count, &view->value, view->dtype,
                     &w->job->params->route[1 + i]);
}

static block load(worker *w, int i)
{
    int operand = w->job->first_input + i;
    const fh_view *view = &w->job->views[operand];
    const fh_route *route = &w->job->params->route[1 + i];
    const fh_tile *tile = &w->tile;
    block source = in_memory(w, operand);
    if (source.start && route->length == 0)
        return source;

    int size = fh_buffered_size(view->dtype);
    block loaded = in_buffer(w, &w->input[i], fh_size_after(route, size));
    if (w->held[i].offset == tile->offset[operand] && w->held[i].rows == tile->rows &&
        w->held[i].columns == tile->columns)
        return loaded;
    w->held[i].offset = tile->offset[operand];
    w->held[i].rows = tile->rows;
    w->held[i].columns = tile->columns;

    if (view->slot == FH_SLOT_SCALAR) {
        fill(w, loaded, i);
        return loaded;
    }
    if (!source.start) {
        source = route->length ? in_buffer(w, &w->scratch[0], size) : loaded;
        if (w->job->random && view->slot == FH_SLOT_INDEX)
            draw_words(w, source, operand, size);
        else
            fh_tile_load(source.start, view, &w->job->tiling, tile, operand);
    }
    if (route->length)
        cast(tile, route, loaded, source);
    return loaded;
}

static void compute(const worker *w, block result, const block *inputs)
{
    const fh_pipeline *j = w->job;
    const void *row[FH_MAX_INPUTS] = {NULL, j->table};
    bool packed = result.packed;
    for (int i = 0; i < j->inputs; i++)
        packed &= inputs[i].packed;
    int64_t rows = packed ? 1 : w->tile.rows,
            length = packed ? w->tile.rows * w->tile.columns : w->tile.columns;
    for (int64_t r = 0; r < rows; r++) {
        for (int i = 0; i < j->inputs; i++)
            row[i] = inputs[i].start + r * inputs[i].pitch;
        j->loop(length, result.start + r * result.pitch, row);
    }
}

static void copy(const worker *w, block to, block from, int size)
{
    bool packed = to.packed && from.packed;
    int64_t rows = packed ? 1 : w->tile.rows, bytes = (packed ? w->tile.rows : 1) * w->tile.columns * size;
    if (w->job->stream)
        for (int64_t r = 0; r < rows; r++)
            fh_cpu_stream(to.start + r * to.pitch, from.start + r * from.pitch, bytes);
    else
        fh_cpu_copy_rows(to.start, to.pitch, from.start, from.pitch, rows, bytes);
}

/* Takes the inputs through the kernel and the output's casts to the output. The last stage writes straight
   there if it can. */
static void finish(worker *w, const block *inputs)
{
    const fh_pipeline *j = w->job;
    const fh_route *route = j->params->route;
    const fh_view *out = j->views;
    int size = fh_buffered_size(out->dtype);
    block target = in_memory(w, 0), result = inputs[0];
    bool direct = target.start && !j->stream;

    if (j->loop) {
        int result_size = j->table ? 2 : fh_buffered_size(fh_signatures[j->params->kernel].out);
        result = direct && route->length == 0 ? target : in_buffer(w, &w->scratch[0], result_size);
        compute(w, result, inputs);
    }
    if (route->length) {
        block from = result;
        result = direct ? target : in_buffer(w, &w->scratch[1], size);
        cast(&w->tile, route, result, from);
    }
    if (result.start == target.start && result.pitch == target.pitch)
        return;
    if (target.start) {
        copy(w, target, result, size);
        return;
    }
    if (!result.packed) {
        block from = result;
        result = in_buffer(w, &w->scratch[1], size);
        copy(w, result, from, size);
    }
    fh_tile_store(result.start, out, &j->tiling, &w->tile, 0);
}

/* A fill, or a copy without casts, needs no buffer if the rows of the output are dense. */
static bool write_directly(const worker *w)
{
    const fh_pipeline *j = w->job;
    if (j->loop || j->stream || j->params->route[0].length)
        return false;
    const fh_layout *to = j->tiling.layout, *from = to + 1;
    const fh_view *out = j->views, *in = out + 1;
    block target = in_memory(w, 0);
    int size = fh_dtype_size(out->dtype);
    if (target.start && in->slot == FH_SLOT_SCALAR)
        fill(w, target, 0);
    else if (j->params->route[1].length)
        return false;
    else if (target.packed && !from->packed)
        fh_tile_load(target.start, in, &j->tiling, &w->tile, 1);
    else if (size && !j->tiling.listed && to->stride[0] == 1 && from->stride[0] == 1 && fh_view_in_memory(in))
        fh_cpu_copy_rows(out->data + w->tile.offset[0] * size, to->stride[1] * size,
                         in->data + w->tile.offset[1] * size, from->stride[1] * size, w->tile.rows,
                         w->tile.columns * size);
    else
        return false;
    return true;
}

static bool holds_in_tile(worker *w, const block *inputs)
{
    block result = in_buffer(w, &w->scratch[0], 1);
    compute(w, result, inputs);
    return memchr(result.start, 1, w->tile.rows * w->tile.columns) != NULL;
}

void fh_pipeline_run(void *shared, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    fh_pipeline *j = shared;
    worker w;
    w.job = j;
    memset(w.held, 0, sizeof w.held);
    fh_tile next;
    fh_tile_seek(&j->tiling, &next, begin);
    for (int64_t number = begin; number < end && !atomic_load_explicit(&j->found, memory_order_relaxed);
         number++) {
        w.tile = next;
        if (number + 1 < end) {
            fh_tile_next(&j->tiling, &next);
            for (int v = j->stream; j->prefetch && v < j->tiling.operands; v++)
                fh_tile_prefetch(&j->views[v], &j->tiling, &next, v);
        }
        if (w.tile.columns <= 0 || write_directly(&w))
            continue;
        block inputs[FH_MAX_INPUTS];
        inputs[0] = load(&w, 0);
        for (int i = 1; i < j->inputs; i++)
            inputs[i] = load(&w, i);
        if (j->first_input)
            finish(&w, inputs);
        else if (holds_in_tile(&w, inputs))
            atomic_store_explicit(&j->found, true, memory_order_relaxed);
    }
}
