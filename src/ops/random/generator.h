/* What the planners of random operators share. */
#pragma once

#include "ops/core/call.h"
#include "plan/primitives/random.h"

/* The generator of a row's arguments, in each of the two ways that rows give one. */
#define SEEDED(a) (&(fh_generator){fh_view_integer((a)->seed), fh_view_integer(0), (a)->offset})
#define SEEDED_BY_TENSORS(a) (&(fh_generator){*(a)->seedTensor, *(a)->offsetTensor, (a)->offset})

aclnnStatus fh_check_generator(const fh_call *call, const fh_generator *generator);

/* Refuses an offset that is not a multiple of 4, as some operators do on an NPU. */
aclnnStatus fh_require_aligned_offset(const fh_call *call, const fh_generator *generator);

aclnnStatus fh_require_probability(const fh_call *call, const char *name, double probability);

/* Plans each element of `out` as 1 with that probability, otherwise 0. */
void fh_draw_bernoulli(fh_plan *plan, const fh_generator *generator, const fh_view *out, double probability);

/* The largest integer up to which the dtype holds every one. */
int64_t fh_largest_countable(aclDataType dtype);
