#include "ops/random/generator.h"

#include <inttypes.h>

#include "plan/formula.h"

aclnnStatus fh_check_generator(const fh_call *call, const fh_generator *generator)
{
    const fh_view *words[] = {&generator->seed, &generator->offset};
    for (int i = 0; i < FH_COUNT(words); i++)
        FH_REQUIRE(call, fh_view_count(words[i]) == 1, "%s has shape %s; it must hold one element",
                   words[i]->name, fh_shape_text(&words[i]->shape).text);
    return ACLNN_SUCCESS;
}

aclnnStatus fh_require_aligned_offset(const fh_call *call, const fh_generator *generator)
{
    FH_REQUIRE(call, generator->extra_offset % 4 == 0, "offset is %" PRId64 "; it must be a multiple of 4",
               (int64_t)generator->extra_offset);
    return ACLNN_SUCCESS;
}

aclnnStatus fh_require_probability(const fh_call *call, const char *name, double probability)
{
    FH_REQUIRE(call, probability >= 0 && probability <= 1, "%s is %g; it must be from 0 to 1", name,
               probability);
    return ACLNN_SUCCESS;
}

void fh_draw_bernoulli(fh_plan *plan, const fh_generator *generator, const fh_view *out, double probability)
{
    /* Of the 2^32 values of a signed word, this many are below the threshold. */
    int64_t successes = (int64_t)(probability * 0x1p32 + 0.5);
    fh_view words = fh_random_words(&out->shape, ACL_INT32, 0);
    fh_view threshold = fh_view_integer(successes + INT32_MIN), always = fh_view_integer(1);
    if (successes >> 32)
        fh_copy(plan, out, &always);
    else
        FH_RANDOM(plan, generator, lt, ACL_INT32, out, &words, &threshold);
}

int64_t fh_largest_countable(aclDataType dtype)
{
    static const uint8_t significand_bits[FH_DTYPE_LIMIT] = {
        [ACL_FLOAT16] = 11, [ACL_BF16] = 8, [ACL_FLOAT] = 24, [ACL_DOUBLE] = 53};
    if (fh_dtype_in(dtype, FH_FLOATS))
        return (int64_t)1 << significand_bits[dtype];
    return dtype == ACL_BOOL
               ? 1
               : (int64_t)(UINT64_MAX >> (64 - fh_dtype_bits(dtype) + fh_dtype_in(dtype, FH_SIGNED)));
}
