/* Deciding, once for a step, which values are uniform or kept, and which buffer each one takes. */
#include "cpu/walk/evaluator.h"

#include "tensor/overlap.h"

#define BIT(value) ((uint64_t)1 << (value))

static bool describe(fh_operation *operation, const fh_instruction *code)
{
    fh_kernel kernel = code->kernels.kernel[0];
    operation->code = code;
    operation->output = -1;
    operation->table = NULL;
    operation->loop = code->kernels.length == 1 ? fh_cpu_loop(kernel) : NULL;
    if (code->action != FH_ROUNDED)
        return true;
    operation->loop = fh_cpu_look_up;
    operation->table = fh_cpu_half_table(kernel, code->dtype);
    return operation->table;
}

/* Orders the operations, and notes in `last_use` the last one that reads each value. */
static bool list_operations(fh_schedule *s, fh_input_kinds kinds, int8_t *last_use)
{
    const fh_program *program = s->program;
    s->uniforms = 0;
    for (int i = 0, value = FH_FIRST_COMPUTED; i < program->length; i++, value++) {
        const fh_instruction *code = &program->code[i];
        unsigned depends = 0;
        for (int k = 0; k < code->arity; k++)
            depends |= s->depends[code->operand[k]];
        s->depends[value] = depends;
        s->size[value] = fh_buffered_size(code->dtype);
        last_use[value] = -1;
        if (!(depends & ~kinds.uniform)) {
            s->uniform |= BIT(value);
            s->uniforms++;
        }
    }
    for (int i = 0, value = FH_FIRST_COMPUTED, early = 0, late = s->uniforms; i < program->length;
         i++, value++) {
        const fh_instruction *code = &program->code[i];
        int position = s->uniform & BIT(value) ? early++ : late++;
        fh_operation *operation = &s->operation[position];
        operation->value = value;
        operation->kept = !(s->depends[value] & ~(kinds.uniform | kinds.repeating));
        if (!describe(operation, code))
            return false;
        if (s->uniform & BIT(value))
            continue;
        s->passes += code->kernels.length;
        s->cost += code->action == FH_CAST ? 0 : fh_signatures[code->kernels.kernel[0]].cost;
        for (int k = 0; k < code->arity; k++) {
            last_use[code->operand[k]] = (int8_t)position;
            s->spread |= s->uniform & BIT(code->operand[k]);
        }
    }
    return true;
}

/* Whether an output can be written by that operation: no later one reads an input that lies there. */
static bool is_free_after(const fh_schedule *s, int position, const fh_view *output, const fh_view *inputs,
                          const int8_t *last_use)
{
    for (int i = 0; i < s->program->inputs; i++)
        if (last_use[i] > position && fh_view_in_memory(&inputs[i]) &&
            fh_view_start(&inputs[i]) == fh_view_start(output))
            return false;
    return true;
}

/* Outputs that the caller ignores may share memory. A value that is read again must not lie there. */
static bool is_private(const fh_schedule *s, int k, const fh_view *outputs, const int8_t *last_use)
{
    const fh_program *program = s->program;
    bool read_again = last_use[program->result[k]] >= 0, shared = false;
    for (int other = 0; other < program->results; other++) {
        if (other == k)
            continue;
        read_again |= program->result[other] == program->result[k];
        shared |= fh_views_may_overlap(&outputs[k], &outputs[other]);
    }
    return !(read_again && shared);
}

static void choose_outputs(fh_schedule *s, const fh_view *outputs, const fh_view *inputs,
                           const int8_t *last_use)
{
    for (int position = s->uniforms; position < s->program->length; position++) {
        fh_operation *operation = &s->operation[position];
        for (int k = 0; k < s->program->results && !operation->kept; k++)
            if (s->program->result[k] == operation->value &&
                (!outputs || (is_free_after(s, position, &outputs[k], inputs, last_use) &&
                              is_private(s, k, outputs, last_use))))
                operation->output = (int8_t)k;
    }
}

static void take_buffer(fh_schedule *s, int value, uint64_t *vacant)
{
    s->buffer[value] = *vacant ? __builtin_ctzll(*vacant) : s->buffers++;
    *vacant &= *vacant - 1;
    s->widest = FH_MAX(s->widest, s->size[value]);
}

/* A buffer is used again once its value has been read for the last time, unless that must last. */
static void share_buffers(fh_schedule *s, fh_input_kinds kinds, const int8_t *last_use)
{
    uint64_t results = 0, vacant = 0, none = 0;
    for (int k = 0; k < s->program->results; k++)
        results |= BIT(s->program->result[k]);
    uint64_t gathered = kinds.gathered & ~kinds.uniform, passing = gathered & ~kinds.repeating & ~results;
    for (uint64_t left = gathered | s->spread | (s->uniform & results); left; left &= left - 1)
        take_buffer(s, __builtin_ctzll(left), &none);
    for (int position = s->uniforms; position < s->program->length; position++) {
        const fh_operation *operation = &s->operation[position];
        take_buffer(s, operation->value, operation->kept ? &none : &vacant);
        passing |= operation->kept ? 0 : BIT(operation->value) & ~results;
        for (int k = 0; k < operation->code->arity; k++) {
            int operand = operation->code->operand[k];
            if (passing & BIT(operand) && last_use[operand] == position)
                vacant |= BIT(s->buffer[operand]);
        }
    }
}

bool fh_schedule_init(fh_schedule *schedule, const fh_program *program, const fh_view *outputs,
                      const fh_view *inputs, fh_input_kinds kinds)
{
    int8_t last_use[FH_PROGRAM_VALUES];
    schedule->program = program;
    schedule->uniform = kinds.uniform;
    schedule->repeating = kinds.repeating;
    schedule->spread = 0;
    schedule->buffers = schedule->passes = schedule->cost = 0;
    schedule->widest = 1;
    for (int i = 0; i < program->inputs; i++) {
        schedule->depends[i] = 1U << i;
        schedule->size[i] = fh_buffered_size(inputs[i].dtype);
        last_use[i] = -1;
        if (!(kinds.uniform >> i & 1))
            schedule->widest = FH_MAX(schedule->widest, schedule->size[i]);
    }
    if (!list_operations(schedule, kinds, last_use))
        return false;
    choose_outputs(schedule, outputs, inputs, last_use);
    share_buffers(schedule, kinds, last_use);
    return true;
}
