#include "cpu/primitives/fold.h"

#include "cpu/device/isa.h"

FH_DECLARE_FOR_ISAS(const fh_folds, fh_fold_table)

const fh_folds *fh_cpu_folds(void)
{
    return FH_CHOOSE_ISA(const fh_folds, fh_fold_table);
}

static const aclDataType signed_of_size[] = {
    [1] = ACL_INT8, [2] = ACL_INT16, [4] = ACL_INT32, [8] = ACL_INT64};
static const uint64_t sign_bits[] = {
    [1] = 0x8080808080808080, [2] = 0x8000800080008000, [4] = 0x8000000080000000, [8] = 0x8000000000000000};

static fh_fold_choice choose_truth(bool all, aclDataType element)
{
    int size = fh_dtype_size(element);
    return (fh_fold_choice){
        fh_cpu_folds()->fold[all ? FH_FOLD_ANY_CLEAR : FH_FOLD_ANY_SET][signed_of_size[size]],
        .constant = fh_dtype_in(element, FH_FLOATS) ? ~sign_bits[size] : UINT64_MAX,
        .flip = all ? UINT64_MAX : 0};
}

static fh_fold_choice choose_extreme(fh_fold_name name, bool lowest, aclDataType element)
{
    int size = fh_dtype_size(fh_widened(element));
    uint64_t flip = lowest ? sign_bits[size] : 0;
    if (!fh_dtype_in(element, FH_FLOATS)) {
        flip = (lowest ? UINT64_MAX : 0) ^ (fh_dtype_in(element, FH_SIGNED) ? 0 : sign_bits[size]);
        element = signed_of_size[size];
    }
    return (fh_fold_choice){fh_cpu_folds()->fold[name][element], .constant = flip, .flip = flip};
}

fh_fold_choice fh_cpu_named_fold(fh_fold_name name, aclDataType element)
{
    const fh_folds *folds = fh_cpu_folds();
    return (fh_fold_choice){folds->fold[name][element], .large = folds->large[name][element],
                            .small = folds->small[name][element]};
}

fh_fold_choice fh_cpu_choose_fold(fh_reducer reducer, aclDataType element)
{
    static const fh_fold_name arithmetic[] = {[FH_SUM] = FH_FOLD_SUM,
                                              [FH_PRODUCT] = FH_FOLD_PRODUCT,
                                              [FH_SQUARES] = FH_FOLD_SQUARES,
                                              [FH_DEVIATIONS] = FH_FOLD_DEVIATIONS,
                                              [FH_EXPONENTIALS] = FH_FOLD_EXPONENTIALS};
    switch (reducer) {
    case FH_ANY:
    case FH_ALL:
        return choose_truth(reducer == FH_ALL, element);
    case FH_MAXIMUM:
    case FH_MINIMUM:
    case FH_EXTREMES:
        return choose_extreme(FH_FOLD_MAXIMUM, reducer != FH_MAXIMUM, element);
    case FH_ARGMAX:
    case FH_ARGMIN:
        return choose_extreme(FH_FOLD_ARGMAX, reducer == FH_ARGMIN, element);
    default:
        return fh_cpu_named_fold(arithmetic[reducer], element);
    }
}
