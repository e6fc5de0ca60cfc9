#include "plan/staging.h"

#include "base/macros.h"
#include "plan/primitives/map.h"
#include "tensor/overlap.h"

bool fh_plan_clobbers(const fh_plan *plan, const fh_view *input)
{
    bool overwritten = false, read = false; /* the latter by this step or one beside it */
    FH_FOR_STEPS (step, plan) {
        read &= step->beside_previous;
        const fh_view *outputs = step->view, *inputs = outputs + step->outputs;
        for (const fh_view *in = inputs; in < inputs + step->inputs; in++) {
            if (in->slot != input->slot)
                continue;
            if (overwritten)
                return true;
            read = true;
            for (const fh_view *out = outputs; out < inputs; out++)
                if (out->slot >= 0 && !(step->in_place && fh_views_coincide(out, in)) &&
                    fh_views_may_overlap(out, in))
                    return true;
        }
        for (const fh_view *out = outputs; out < inputs; out++)
            overwritten = overwritten || (out->slot >= 0 && fh_views_may_overlap(out, input));
        if (step->beside_previous && read && overwritten)
            return true;
    }
    return false;
}

static void move_to_staging(fh_view *view, int64_t shift)
{
    view->slot = FH_SLOT_STAGING;
    view->data = NULL;
    view->offset += shift * 8 / fh_dtype_bits(view->dtype);
}

/* A plan like `plan`, without its steps. */
static fh_plan with_more_staging(const fh_plan *plan, int64_t bytes)
{
    return (fh_plan){plan->name, plan->workspace, plan->staging + FH_ROUND_UP(bytes, 64),
                     .failed = plan->failed};
}

/* Appends the plan's steps to `staged`, with one slot moved to staging memory, and makes that the plan. */
static void move_slot(fh_plan *plan, fh_plan *staged, int slot, int64_t shift)
{
    FH_FOR_STEPS (step, plan) {
        fh_step *moved = fh_plan_repeat(staged, step);
        for (int v = 0; moved && v < moved->outputs + moved->inputs; v++)
            if (moved->view[v].slot == slot)
                move_to_staging(&moved->view[v], shift);
    }
    fh_plan_release(plan);
    *plan = *staged;
}

void fh_plan_stage(fh_plan *plan, const fh_view *input)
{
    /* The copy keeps the input's strides, so that every view derived from the input stays valid. */
    fh_span span = fh_view_span(input);
    int64_t first = span.low & -64, shift = (int64_t)plan->staging - first;
    fh_view source = *input;
    for (int d = 0; d < source.shape.rank; d++)
        if (source.stride[d] == 0)
            source.shape.dim[d] = 1;
    fh_view copy = source;
    move_to_staging(&copy, shift);

    fh_plan staged = with_more_staging(plan, span.high - first);
    fh_copy(&staged, &copy, &source);
    move_slot(plan, &staged, input->slot, shift);
}

void fh_plan_stage_workspace(fh_plan *plan)
{
    fh_plan staged = with_more_staging(plan, (int64_t)plan->workspace);
    staged.workspace = 0;
    move_slot(plan, &staged, FH_SLOT_WORKSPACE, (int64_t)plan->staging);
}
