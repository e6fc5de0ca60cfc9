/* Seeded programs of several inputs and outputs, in layouts that reach both walkers, or each kind of
   GPU kernel. The steps that they are compared with always run on the CPU. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "cpu/device/run.h"
#include "device.h"
#include "plan/formula.h"
#include "plan/primitives/map.h"

enum { INPUTS = 4, STEPS = 7, OUTPUTS = 3, VALUES = INPUTS + STEPS, ROUNDS = 1500, LARGE_ROUNDS = 4 };
enum { GPU_ROUNDS = 60 }; /* each needs a compilation */

#define CHOOSE(type, ...) (((type[]){__VA_ARGS__})[lrand48() % FH_COUNT(((type[]){__VA_ARGS__}))])

static size_t bytes_of(const fh_view *view)
{
    return fh_view_count(view) * fh_dtype_size(view->dtype);
}

static fh_view new_view(aclDataType dtype, const fh_shape *shape, bool transposed)
{
    fh_view view = fh_view_dense(0, dtype, shape);
    if (transposed && shape->dim[0] > 1 && shape->dim[1] > 1) {
        view.stride[0] = 1;
        view.stride[1] = shape->dim[0];
    }
    view.data = shared_memory(bytes_of(&view));
    return view;
}

/* The same elements, in rows with a gap between them. */
static fh_view new_padded_view(aclDataType dtype, const fh_shape *shape)
{
    fh_view view = new_view(dtype, &(fh_shape){2, {shape->dim[0], shape->dim[1] + 5}}, false);
    return fh_view_slice(&view, 1, 0, shape->dim[1], 1);
}

static void free_view(const fh_view *view)
{
    if (fh_view_in_memory(view))
        SUCCEEDS(aclrtFreeHost(view->data));
}

static void run_map(int formula, aclDataType compute, const fh_view *out, int count,
                    const fh_view *const *inputs)
{
    fh_plan plan;
    fh_plan_init(&plan, "step", NULL, 0);
    if (count)
        fh_map(&plan, formula, compute, out, count, inputs);
    else
        fh_copy(&plan, out, inputs[0]);
    assert_false(plan.failed);
    SUCCEEDS(fh_cpu_run(&plan));
    fh_plan_release(&plan);
}

static aclDataType some_dtype(void)
{
    return CHOOSE(aclDataType, ACL_FLOAT, ACL_FLOAT, ACL_FLOAT, ACL_DOUBLE, ACL_FLOAT16, ACL_BF16);
}

/* It may be broadcast along either dimension, or both. */
static fh_view new_input(const fh_shape *shape, bool awkward)
{
    fh_shape own = {2, {lrand48() % 4 ? shape->dim[0] : 1, lrand48() % 4 ? shape->dim[1] : 1}};
    if (lrand48() % 8 == 0)
        return fh_view_real(drand48());
    fh_view reals = new_view(ACL_DOUBLE, &own, false),
            input = new_view(some_dtype(), &own, awkward && lrand48() % 2);
    for (int64_t i = 0; i < fh_shape_count(&own); i++)
        ((double *)reals.data)[i] = 2 * drand48() - 1;
    run_map(0, 0, &input, 0, (const fh_view *[]){&reals});
    free_view(&reals);
    return input;
}

static void compare_one_program(fh_shape shape)
{
    static const struct {
        int formula, arity;
    } formulas[] = {{FH_FORMULA_cos, 1}, {FH_FORMULA_tanh, 1},    {FH_FORMULA_neg, 1}, {FH_FORMULA_add, 2},
                    {FH_FORMULA_mul, 2}, {FH_FORMULA_maximum, 2}, {FH_FORMULA_fma, 3}};

    bool awkward = lrand48() % 2;
    fh_plan plan;
    fh_plan_init(&plan, "program", NULL, 0);
    fh_builder builder;
    fh_build(&builder, &plan);

    fh_view values[VALUES], outputs[OUTPUTS];
    fh_term terms[VALUES];
    for (int v = 0; v < INPUTS; v++) {
        values[v] = new_input(&shape, awkward);
        terms[v] = fh_load(&builder, &values[v]);
    }
    for (int v = INPUTS; v < VALUES; v++) {
        int f = (int)(lrand48() % FH_COUNT(formulas));
        const fh_view *views[3];
        fh_term operands[3];
        for (int k = 0; k < 3; k++) {
            int chosen = (int)(lrand48() % v);
            views[k] = &values[chosen];
            operands[k] = terms[chosen];
        }
        values[v] = new_view(some_dtype(), &shape, false);
        terms[v] = fh_apply(&builder, formulas[f].formula, values[v].dtype, formulas[f].arity, operands);
        run_map(formulas[f].formula, values[v].dtype, &values[v], formulas[f].arity, views);
    }

    fh_view expected[OUTPUTS];
    bool in_place[OUTPUTS];
    for (int k = 0; k < OUTPUTS; k++) {
        int source =
            k == 0 || lrand48() % 3 == 0 ? VALUES - 1 - (int)(lrand48() % 2) : (int)(lrand48() % VALUES);
        in_place[k] = fh_shape_equal(&values[k].shape, &shape) && lrand48() % 2;
        outputs[k] = in_place[k]                ? values[k]
                     : awkward && lrand48() % 2 ? new_padded_view(some_dtype(), &shape)
                                                : new_view(some_dtype(), &shape, awkward && lrand48() % 2);
        fh_store(&builder, &outputs[k], terms[source]);
        expected[k] = new_view(outputs[k].dtype, &shape, false);
        run_map(0, 0, &expected[k], 0, (const fh_view *[]){&values[source]});
    }
    fh_map_program(&builder);
    run_on_device(&plan);

    for (int k = 0; k < OUTPUTS; k++) {
        fh_view found = new_view(outputs[k].dtype, &shape, false);
        run_map(0, 0, &found, 0, (const fh_view *[]){&outputs[k]});
        assert_true(memcmp(found.data, expected[k].data, bytes_of(&found)) == 0);
        free_view(&found);
        free_view(&expected[k]);
        if (!in_place[k])
            free_view(&outputs[k]);
    }
    for (int v = 0; v < VALUES; v++)
        free_view(&values[v]);
}

TEST(a_program_gives_the_bits_of_its_steps)
{
    srand48(1);
    if (on_gpu()) {
        for (int round = 0; round < GPU_ROUNDS; round++)
            compare_one_program(
                CHOOSE(fh_shape, {2, {9, 301}}, {2, {1, 66003}}, {2, {72, 920}}, {2, {70, 943}}));
        return;
    }
    for (int round = 0; round < ROUNDS; round++)
        compare_one_program((fh_shape){2, {CHOOSE(int, 1, 2, 9, 70), CHOOSE(int, 1, 3, 64, 301, 2500)}});
    for (int round = 0; round < LARGE_ROUNDS; round++) /* past the caches */
        compare_one_program((fh_shape){2, {3, 1500007}});
}
