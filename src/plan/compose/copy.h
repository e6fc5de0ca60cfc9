/* Copies and temporaries that plans share, written as maps. */
#pragma once

#include "plan/primitives/map.h"

void fh_fill_zero(fh_plan *plan, const fh_view *out);

/* Where to build up sums for `out`: as fh_output_as, in a wider dtype if it is a 16-bit float. */
static inline fh_view fh_accumulator(fh_plan *plan, const fh_view *out)
{
    return fh_output_as(plan, out, fh_widened(out->dtype));
}

/* As fh_output_as and fh_store_output, for a step that can only write contiguous memory. */
fh_view fh_dense_output(fh_plan *plan, const fh_view *out, aclDataType dtype);
void fh_store_dense_output(fh_plan *plan, const fh_view *out, const fh_view *written);

/* `view` in a shape with as many elements, through a temporary if its strides do not allow that. */
fh_view fh_reshaped(fh_plan *plan, const fh_view *view, const fh_shape *shape);

/* Copies in row-major order between views with as many elements. */
void fh_copy_reshaped(fh_plan *plan, const fh_view *out, const fh_view *in);

/* Copies `in` to `out`, whose sizes are multiples of its own: as whole copies one after another, or with
   each element repeated where it stands. */
typedef enum fh_repetition { FH_TILE, FH_INTERLEAVE } fh_repetition;
void fh_copy_repeated(fh_plan *plan, const fh_view *out, const fh_view *in, fh_repetition repetition);

/* The bytes of a temporary of u64, which `pack_bits` reads and `unpack_bits` writes, as bools. */
fh_view fh_octets_as_bools(const fh_view *octets, const fh_shape *shape);
