/* What the library knows of each foothillParameterKind. Bindings take the names from here. */
#pragma once

#include "base/handle.h"
#include "foothill.h"

#define FH_KIND_OF_PARAMETER(name, handle) [FOOTHILL_##name] = {#name, FH_HANDLE_##handle}

static const struct {
    const char *name;
    fh_handle_kind handle; /* FH_HANDLE_KINDS if the argument is no handle */
} fh_parameter_kinds[] = {
    FH_KIND_OF_PARAMETER(TENSOR, TENSOR),
    FH_KIND_OF_PARAMETER(TENSOR_LIST, TENSOR_LIST),
    FH_KIND_OF_PARAMETER(SCALAR, SCALAR),
    FH_KIND_OF_PARAMETER(SCALAR_LIST, SCALAR_LIST),
    FH_KIND_OF_PARAMETER(INT_ARRAY, INT_ARRAY),
    FH_KIND_OF_PARAMETER(FLOAT_ARRAY, FLOAT_ARRAY),
    FH_KIND_OF_PARAMETER(BOOL_ARRAY, BOOL_ARRAY),
    FH_KIND_OF_PARAMETER(INTEGER, KINDS),
    FH_KIND_OF_PARAMETER(REAL, KINDS),
    FH_KIND_OF_PARAMETER(DTYPE, KINDS),
    FH_KIND_OF_PARAMETER(STRING, KINDS),
};

static inline fh_handle_kind fh_handle_kind_of(const foothillParameter *parameter)
{
    return fh_parameter_kinds[parameter->kind].handle;
}

static inline bool fh_is_list(const foothillParameter *parameter)
{
    return parameter->kind == FOOTHILL_TENSOR_LIST || parameter->kind == FOOTHILL_SCALAR_LIST;
}
