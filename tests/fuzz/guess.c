/* Finding arguments that an operator accepts. They start as one of its examples, or as guesses around one
   shape and dtype. While the call is refused, one of the guesses is changed. */
#include "../examples/examples.h"
#include "sketch.h"

enum { THEMES = 16, FREE_THEMES = 6, USUAL_ELEMENTS = 600, MANY_ELEMENTS = 70000 };

typedef struct guesser {
    chooser *random;
    shape shape;
    aclDataType dtype;
    int members;         /* of a list */
    const char *example; /* or NULL */
} guesser;

bool takes(const foothillParameter *parameter, aclDataType dtype)
{
    return parameter->dtypes >> dtype & 1 ||
           (dtype == ACL_DOUBLE && !checking && parameter->dtypes >> ACL_FLOAT & 1);
}

aclDataType listed_dtype(const foothillParameter *parameter, chooser *from)
{
    aclDataType listed[64] = {ACL_FLOAT};
    int count = 0;
    for (int dtype = 0; dtype <= ACL_FLOAT4_E1M2; dtype++)
        if (takes(parameter, dtype))
            listed[count++] = dtype;
    return listed[choose(from, count)];
}

static void choose_theme(guesser *g, const foothillOperator *op)
{
    chooser *random = g->random;
    g->shape.rank = CHOOSE(random, int, 0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 6, RANK_LIMIT);
    int room = one_in(random, 24) ? MANY_ELEMENTS : USUAL_ELEMENTS;
    for (int d = g->shape.rank; d-- > 0;) {
        int size = one_in(random, room > USUAL_ELEMENTS ? 2 : 8)
                       ? 1 + choose(random, 1 << choose(random, 17))
                       : CHOOSE(random, int, 1, 2, 2, 3, 4, 4, 5, 6, 8, 16);
        if (d == g->shape.rank - 2 && one_in(random, 3))
            size = (int)g->shape.dim[d + 1];
        g->shape.dim[d] = size = size <= room ? size : room > 1 ? 2 : 1;
        room /= size;
    }
    if (g->shape.rank > 1 && one_in(random, 4)) { /* the long dimension need not be the last */
        int64_t *last = &g->shape.dim[g->shape.rank - 1],
                *other = &g->shape.dim[choose(random, g->shape.rank)];
        int64_t size = *last;
        *last = *other;
        *other = size;
    }
    g->members = CHOOSE(random, int, 1, 1, 2, 2, 3, MAX_MEMBERS);
    g->dtype = ACL_FLOAT;
    for (int p = op->parameterCount; p-- > 0;)
        if (holds_tensors(&op->parameters[p]) && !one_in(random, 4))
            g->dtype = listed_dtype(&op->parameters[p], random);
}

static int64_t some_size(const guesser *g)
{
    return g->shape.rank && !one_in(g->random, 4) ? g->shape.dim[choose(g->random, g->shape.rank)]
                                                  : 1 + choose(g->random, 4);
}

static shape guess_shape(const guesser *g, bool plain)
{
    chooser *random = g->random;
    shape guess = g->shape;
    int d = choose(random, guess.rank), kind = plain ? 0 : choose(random, 10);
    if (kind == 1 || kind == 2) { /* a tail or a head of the theme */
        guess.rank = kind == 1 ? guess.rank - d : d;
        memcpy(guess.dim, g->shape.dim + (kind == 1 ? d : 0), guess.rank * sizeof *guess.dim);
    } else if (kind == 3) {
        for (d = 0; d < guess.rank; d++)
            guess.dim[d] = one_in(random, 2) ? 1 : guess.dim[d];
    } else if (kind == 4) {
        guess.dim[d] = some_size(g);
    } else if (kind == 5) {
        guess = (shape){1, {some_size(g)}};
    } else if (kind == 6) {
        guess = (shape){choose(random, 2), {1}};
    } else if (kind == 7 && guess.rank > 1) {
        guess.dim[guess.rank - 2] = guess.dim[guess.rank - 1];
        guess.dim[guess.rank - 1] = some_size(g);
    } else if (kind > 6) {
        guess.rank = 1 + choose(random, 4);
        for (d = 0; d < guess.rank; d++)
            guess.dim[d] = some_size(g);
    }
    return element_count(&guess) <= MANY_ELEMENTS ? guess : g->shape;
}

static void guess_tensors(const guesser *g, const foothillParameter *parameter, argument_sketch *argument,
                          bool first)
{
    chooser *random = g->random;
    bool list = parameter->kind == FOOTHILL_TENSOR_LIST;
    argument->inferred = !(parameter->flags & FOOTHILL_READ) && !list && (first || one_in(random, 2));
    argument->count = !list ? 1 : first ? g->members : CHOOSE(random, int, 1, 2, 3, MAX_MEMBERS);
    bool themed = takes(parameter, g->dtype) && !one_in(random, first ? 16 : 3);
    aclDataType dtype = themed ? g->dtype : listed_dtype(parameter, random);
    for (int i = 0; i < argument->count; i++) {
        shape guess = guess_shape(g, (first || list) && !one_in(random, 8));
        argument->members[i] = (tensor_sketch){.dtype = dtype, .format = ACL_FORMAT_ND, .shape = guess};
        make_dense(&argument->members[i]);
    }
}

static int64_t guess_integer(const guesser *g)
{
    shape tail = {0};
    switch (choose(g->random, 6)) {
    case 0:
    case 1:
        return choose(g->random, 2);
    case 2:
        return choose(g->random, g->shape.rank + 2) - 1;
    case 3:
        return CHOOSE(g->random, int, 0, 1, 2, 4, -1, -2);
    case 4:
        return some_size(g);
    default:
        tail.rank = g->shape.rank - choose(g->random, g->shape.rank);
        memcpy(tail.dim, g->shape.dim + g->shape.rank - tail.rank, tail.rank * sizeof *tail.dim);
        return (int64_t)element_count(&tail);
    }
}

static void guess_values(const guesser *g, argument_sketch *argument)
{
    chooser *random = g->random;
    int rank = g->shape.rank, kind = choose(random, 9);
    int64_t *values = argument->values, same = CHOOSE(random, int, 0, 1, 1, 2);
    argument->count = CHOOSE(random, int, 0, 1, 1, 2, 2, 3, 4, rank, rank, 2 * rank);
    if (kind == 0) {
        shape sizes = guess_shape(g, one_in(random, 2));
        argument->count = sizes.rank;
        memcpy(values, sizes.dim, sizeof sizes.dim);
        return;
    }
    int64_t unsplit = some_size(g);
    for (int i = 0; i < argument->count; i++) {
        int place = choose(random, i + 1);
        if (kind <= 2) { /* a permutation */
            values[i] = values[place];
            values[place] = i;
        } else if (kind == 3) { /* the parts of a size */
            unsplit -= values[i] = i == argument->count - 1 ? unsplit : choose(random, (int)unsplit + 1);
        } else {
            values[i] = kind <= 5 ? same : kind <= 7 ? same + choose(random, 2) : guess_integer(g);
        }
    }
}

static void guess_argument(const guesser *g, const foothillParameter *parameter, argument_sketch *argument,
                           bool first)
{
    chooser *random = g->random;
    argument->state = parameter->flags & FOOTHILL_OPTIONAL && !one_in(random, 2) ? ABSENT : SOUND;
    if (holds_tensors(parameter)) {
        guess_tensors(g, parameter, argument, first);
    } else if (parameter->kind == FOOTHILL_INT_ARRAY || parameter->kind == FOOTHILL_BOOL_ARRAY) {
        guess_values(g, argument);
    } else if (parameter->kind == FOOTHILL_STRING) {
        snprintf(argument->text, sizeof argument->text, "%s",
                 CHOOSE(random, const char *, "", "ab,bc->ac", "a,b->ab", "abcd,abced->abce", "abc->ca", "aa",
                        "BSH", "BSND", "BNSD", "BNSD_BSND", "none", "tanh"));
    } else if (parameter->kind == FOOTHILL_DTYPE) {
        argument->values[0] = one_in(random, 3) ? choose(random, ACL_FLOAT4_E1M2 + 2) - 1 : g->dtype;
    } else {
        argument->count = g->members; /* of a list of scalars */
        argument->values[0] = strstr(parameter->type, "ool") ? choose(random, 2) : guess_integer(g);
        argument->real = CHOOSE(random, double, 0, 1e-5, 0.25, 0.5, 1, 1, 2, 3, -1, 10);
        argument->dtype = CHOOSE(random, aclDataType, g->dtype, ACL_FLOAT, ACL_DOUBLE, ACL_INT64, ACL_INT32);
    }
}

/* Each example takes what it leaves out to be of this shape, or 1. */
static void choose_example(guesser *g, const foothillOperator *op)
{
    int count = 0;
    while (find_example(op, count))
        count++;
    g->example = count ? find_example(op, choose(g->random, count)) : "";
    g->shape = (shape){2, {CHOOSE(g->random, int, 1, 2, 3, 5, 16), EXAMPLE_COLUMNS}};
    g->members = 2;
}

/* Changes a guess to what the example has. The dtypes and the contents stay. */
static void follow_example(const guesser *g, const foothillParameter *parameter, argument_sketch *argument)
{
    example_argument wanted;
    if (!read_example(g->example, parameter, g->shape.dim[0], &wanted)) {
        if (parameter->kind == FOOTHILL_INTEGER || parameter->kind == FOOTHILL_INT_ARRAY)
            argument->values[0] = argument->count = 1;
        argument->real = 0.5;
        return;
    }
    argument->state = wanted.absent ? ABSENT : SOUND;
    argument->inferred = false;
    argument->real = wanted.real;
    memcpy(argument->values, wanted.values, sizeof wanted.values);
    memcpy(argument->text, wanted.text, sizeof wanted.text);
    argument->count = holds_tensors(parameter) ? wanted.members : wanted.count;
    for (int i = 0; holds_tensors(parameter) && i < argument->count; i++) {
        tensor_sketch *member = &argument->members[i];
        *member = argument->members[0];
        member->shape.rank = wanted.count;
        memcpy(member->shape.dim, wanted.values, sizeof wanted.values);
        make_dense(member);
    }
}

static void guess_again(const guesser *g, sketch *call, int p, bool first)
{
    const foothillParameter *parameter = &call->op->parameters[p];
    call->arguments[p].values[0] = 0;
    guess_argument(g, parameter, &call->arguments[p], first);
    if (g->example && first)
        follow_example(g, parameter, &call->arguments[p]);
}

bool guess_call(sketch *call, chooser *random)
{
    const foothillOperator *op = call->op;
    guesser g = {.random = random};
    for (int theme = 0; theme < THEMES; theme++) {
        choose_theme(&g, op);
        g.example = NULL;
        if (theme >= FREE_THEMES) /* free guesses come first, since they vary more */
            choose_example(&g, op);
        for (int p = 0; p < op->parameterCount; p++)
            guess_again(&g, call, p, true);
        for (int attempt = 0; attempt < 4 + 2 * op->parameterCount; attempt++) {
            if (is_accepted(call))
                return true;
            guess_again(&g, call, choose(random, op->parameterCount), g.example || one_in(random, 2));
        }
    }
    return false;
}
