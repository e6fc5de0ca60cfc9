/* The fuzz target of the operator table. An input names an operator and seeds the search for a call that it
   accepts; its other bytes distort that call. The call is then given memory and run. */
#include <math.h>

#include "sketch.h"

/* Larger calls are planned but not run. */
enum { MOST_ELEMENTS = 1 << 17, MOST_BYTES = 1 << 23, MAX_OPERATORS = 1024 };

typedef struct buffer {
    char *data, *image; /* the latter is what was uploaded */
    size_t size;
    bool on_host, written, freed;
} buffer;

static buffer buffers[MAX_PARAMETERS * MAX_MEMBERS + 1];
static int buffer_count, operator_count;
static bool too_large;
static chooser random_source;

static struct {
    long inputs, computed;
} tally[MAX_OPERATORS];

static buffer *new_buffer(size_t size, bool on_host)
{
    buffer *made = &buffers[buffer_count++];
    *made = (buffer){.size = size, .on_host = on_host && !checking};
    if (made->on_host)
        made->data = malloc(size);
    else
        REQUIRE(!explained(aclrtMallocAlign32((void **)&made->data, size, ACL_MEM_MALLOC_HUGE_FIRST)));
    return made;
}

static void fill(buffer *target, const tensor_sketch *tensor, size_t element_size)
{
    enum { PERIOD = 509 }; /* of the contents: large tensors repeat them, which is quicker */
    chooser *random = &random_source;
    char *image = target->image = calloc(target->size + 16, 1);
    size_t count = (target->size + element_size - 1) / element_size, fresh = count < PERIOD ? count : PERIOD;
    int bound = CHOOSE(random, int, 1, 2, 2, 3, 8), lowest = CHOOSE(random, int, 0, 0, 1, -4);
    for (size_t i = 0; i < fresh; i++) {
        char *element = image + i * element_size;
        if (tensor->content == ALL_WILD)
            write_element(element, tensor->dtype, wild_integer(random), wild_real(random));
        else if (tensor->content == TAME || tensor->content == ONE_WILD)
            write_element(element, tensor->dtype, choose(random, bound), lowest + choose(random, 256) / 32.0);
        else
            for (size_t byte = 0; byte < element_size; byte++)
                element[byte] = (char)choose_bits(random, 1);
    }
    for (size_t i = fresh; i < count; i += PERIOD)
        memcpy(image + i * element_size, image, (count - i < PERIOD ? count - i : PERIOD) * element_size);
    if (tensor->content == ONE_WILD)
        write_element(image + choose_bits(random, 4) % count * element_size, tensor->dtype,
                      wild_integer(random), wild_real(random));
    REQUIRE(!explained(aclrtMemcpy(target->data, target->size, image, target->size, ACL_MEMCPY_DEFAULT)));
}

/* The bytes that a tensor needs after its address; infinite if it reaches before that. */
static double bytes_needed(const tensor_sketch *tensor, size_t element_size)
{
    double first = (double)tensor->offset, last = first;
    for (int d = 0; d < tensor->shape.rank; d++) {
        double reach = ((double)tensor->shape.dim[d] - 1) * (double)tensor->stride[d];
        if (tensor->shape.dim[d] <= 0)
            return 0;
        *(reach < 0 ? &first : &last) += reach;
    }
    bool packed =
        tensor->dtype == ACL_INT4 || tensor->dtype == ACL_FLOAT4_E2M1 || tensor->dtype == ACL_FLOAT4_E1M2;
    return first < 0 ? INFINITY : ceil((last + 1) * (packed ? 0.5 : (double)element_size));
}

/* Host memory is exactly as large as its tensor, so the sanitizer sees any step outside. The library cannot,
   so a tensor that does not fit gets device memory. */
static void *give_memory(const tensor_sketch *tensor, const foothillParameter *parameter)
{
    size_t element_size = aclDataTypeSize(tensor->dtype) ? aclDataTypeSize(tensor->dtype) : 1;
    double needed = bytes_needed(tensor, element_size);
    too_large |= element_count(&tensor->shape) > MOST_ELEMENTS;
    if (tensor->placement == NOWHERE)
        return NULL;
    size_t shift = tensor->placement == MISALIGNED ? 1 : 0;
    if (tensor->placement == SHARED && buffer_count) {
        buffer *other = &buffers[tensor->other % buffer_count];
        size_t inside = tensor->shift * element_size;
        if (inside < other->size && (!other->on_host || (double)inside + needed <= (double)other->size)) {
            other->written |= parameter->flags & FOOTHILL_WRITTEN;
            return other->data + inside;
        }
    }
    bool fits = needed <= MOST_BYTES && tensor->placement != TOO_SMALL;
    size_t size = needed > MOST_BYTES ? 64 : fits ? (size_t)needed : (size_t)needed / 2;
    buffer *own = new_buffer((size ? size : 1) + shift, fits && tensor->placement == ON_HOST);
    own->written = parameter->flags & FOOTHILL_WRITTEN;
    own->freed = tensor->placement == FREED;
    fill(own, tensor, element_size);
    return own->data + shift;
}

static void release_buffers(void)
{
    for (buffer *held = buffers; held < buffers + buffer_count; held++) {
        if (held->image && !held->written && !held->freed) {
            char *now = malloc(held->size);
            REQUIRE(!explained(aclrtMemcpy(now, held->size, held->data, held->size, ACL_MEMCPY_DEFAULT)));
            REQUIRE(memcmp(now, held->image, held->size) == 0); /* an input was written */
            free(now);
        }
        free(held->image);
        if (held->on_host)
            free(held->data);
        else if (!held->freed)
            REQUIRE(!explained(aclrtFree(held->data)));
    }
    buffer_count = 0;
}

static bool launch(aclOpExecutor *executor, uint64_t workspace_size)
{
    char *workspace = NULL;
    if (workspace_size) {
        size_t shift = CHOOSE(&random_source, int, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 16, 8, 1);
        buffer *made = new_buffer(workspace_size + shift, true);
        REQUIRE(!explained(aclrtMemset(made->data, made->size, 0xA5, made->size)));
        workspace = made->data + shift;
    }
    for (buffer *held = buffers; held < buffers + buffer_count; held++)
        if (held->freed)
            REQUIRE(!explained(aclrtFree(held->data)));
    aclnnStatus status = explained(foothillLaunch(workspace, workspace_size, executor, NULL));
    return !explained(aclrtSynchronizeStream(NULL)) && !status;
}

static bool writes_elements(const sketch *call)
{
    for (int p = 0; p < call->op->parameterCount; p++) {
        const argument_sketch *argument = &call->arguments[p];
        if (call->op->parameters[p].flags & FOOTHILL_WRITTEN && argument->state == SOUND && argument->count &&
            element_count(&argument->members[0].shape) > 0)
            return true;
    }
    return false;
}

/* A convolution borrows memory for its padding, which no workspace shows. */
static bool pads_widely(const sketch *call)
{
    bool wide = false;
    for (int p = 0; p < call->op->parameterCount && strstr(call->op->name, "Convolution"); p++)
        for (int i = 0; call->op->parameters[p].kind == FOOTHILL_INT_ARRAY && i < call->arguments[p].count;
             i++)
            wide |= call->arguments[p].values[i] > 32;
    return wide;
}

/* Returns whether elements were computed. */
static bool run(const sketch *call)
{
    foothillArgument arguments[MAX_PARAMETERS];
    uint64_t workspace_size;
    aclOpExecutor *executor;
    too_large = pads_widely(call);
    create_arguments(call, give_memory, arguments);
    bool planned = plan(call->op, arguments, NULL, &workspace_size, &executor) == ACL_SUCCESS;
    bool runs = planned && !too_large && workspace_size <= MOST_BYTES;
    if (planned && !runs)
        aclDestroyAclOpExecutor(executor);
    for (int i = 0; !runs && i < buffer_count; i++)
        buffers[i].freed = false;
    bool computed = runs && launch(executor, workspace_size) && writes_elements(call);
    destroy_arguments(call, arguments);
    release_buffers();
    return computed;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static sketch call;
    chooser input = {.bytes = bytes, .left = size};
    int index = (int)(choose_bits(&input, 2) % operator_count);
    random_source.state = choose_bits(&input, 3) << 16 | index;
    call.op = foothillGetOperator(index);
    memset(call.arguments, 0, call.op->parameterCount * sizeof *call.arguments);
    if (guess_call(&call, &random_source) && one_in(&random_source, 2))
        drift_call(&call, &random_source);
    if (one_in(&random_source, 2))
        scatter_layouts(&call, &random_source);
    while (input.left > 2)
        distort_call(&call, &input);
    tally[index].inputs++;
    tally[index].computed += run(&call);
    return 0;
}

void start_target(void)
{
    while (foothillGetOperator(operator_count))
        REQUIRE(foothillGetOperator(operator_count++)->parameterCount <= MAX_PARAMETERS);
    REQUIRE(operator_count <= MAX_OPERATORS);
}

static int by_computed(const void *a, const void *b)
{
    long first = tally[*(const int *)a].computed, second = tally[*(const int *)b].computed;
    return (first > second) - (first < second);
}

/* A run of some length that misses a tenth of the table shows that the search no longer works. */
bool finish_target(void)
{
    enum { LISTED = 12 };
    int order[MAX_OPERATORS], missed = 0;
    long inputs = 0, computed = 0;
    for (int i = 0; i < operator_count; i++) {
        order[i] = i;
        inputs += tally[i].inputs;
        computed += tally[i].computed;
        missed += !tally[i].computed;
    }
    qsort(order, operator_count, sizeof *order, by_computed);
    printf("%ld of %ld inputs ran kernels, of %d of the %d operators. The median one ran %ld times; the "
           "rarest:\n",
           computed, inputs, operator_count - missed, operator_count,
           tally[order[operator_count / 2]].computed);
    for (int i = 0;
         i < operator_count && (i < LISTED || !tally[order[i]].computed) && inputs > operator_count; i++)
        printf("  %s: %ld of %ld\n", foothillGetOperator(order[i])->name, tally[order[i]].computed,
               tally[order[i]].inputs);
    return inputs < 16L * operator_count || missed < operator_count / 10;
}
