/* Chains the direct casts of src/math/cast/cast.def into a route between any two dtypes. */
#include "base/macros.h"
#include "plan/formula.h"
#include "plan/kernel.h"

static const uint16_t cast_to[FH_DTYPE_LIMIT] = {
#define CAST(name) [FH_DTYPE_##name] = FH_FORMULA_to_##name
    CAST(b8),  CAST(i8),   CAST(u8),     CAST(i16),      CAST(u16),    CAST(i32),    CAST(u32),    CAST(i64),
    CAST(u64), CAST(f16),  CAST(bf16),   CAST(f32),      CAST(f64),    CAST(c64),    CAST(c128),   CAST(c32),
    CAST(i4),  CAST(hif8), CAST(f8e5m2), CAST(f8e4m3fn), CAST(f8e8m0), CAST(f4e2m1), CAST(f4e1m2),
};

static aclDataType signed_of(aclDataType dtype)
{
    static const aclDataType by_size[] = {[1] = ACL_INT8, [2] = ACL_INT16, [4] = ACL_INT32, [8] = ACL_INT64};
    return by_size[fh_dtype_size(dtype)];
}

static bool append(fh_route *route, fh_kernel kernel)
{
    if (!kernel || route->length == FH_COUNT(route->kernel))
        return false;
    route->kernel[route->length++] = kernel;
    return true;
}

static bool by_way_of(fh_route *route, aclDataType from, aclDataType hub, aclDataType to)
{
    return hub != from && hub != to && fh_route_extend(route, from, hub) && fh_route_extend(route, hub, to);
}

/* To a narrow float or c32, by way of `hub`: f32 or c64. What that cannot hold exactly is rounded to odd. */
static bool rounding_once(fh_route *route, aclDataType from, aclDataType hub, aclDataType to)
{
    if (append(route, fh_kernel_for(FH_FORMULA_to_odd, from)))
        return fh_route_extend(route, hub, to);
    return by_way_of(route, from, hub, to);
}

bool fh_route_extend(fh_route *route, aclDataType from, aclDataType to)
{
    if (from == to)
        return true;
    if ((unsigned)to >= FH_DTYPE_LIMIT)
        return false;
    if (fh_dtype_in(from, FH_INTEGERS) && fh_dtype_in(to, FH_INTEGERS))
        return signed_of(from) == signed_of(to) || append(route, fh_kernel_for(cast_to[signed_of(to)], from));
    if (from == ACL_BOOL && fh_dtype_in(to, FH_INTEGERS))
        to = signed_of(to);
    if (append(route, fh_kernel_for(cast_to[to], from)))
        return true;

    if (fh_dtype_in(from, FH_COMPLEXES))
        return fh_dtype_in(to, FH_COMPLEXES) ? rounding_once(route, from, ACL_COMPLEX64, to)
                                             : by_way_of(route, from, fh_real_of(from), to);
    if (fh_dtype_in(to, FH_COMPLEXES))
        return by_way_of(route, from, fh_real_of(to), to);
    if (from == ACL_INT4 || (to == ACL_INT4 && fh_dtype_kind(from) < FH_KIND_FLOAT))
        return by_way_of(route, from, ACL_INT8, to);
    return rounding_once(route, from, ACL_FLOAT, to);
}
