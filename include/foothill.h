/* Foothill's own additions to the Ascend interface: the operator table, and calls driven by it. */
#ifndef FOOTHILL_H
#define FOOTHILL_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum foothillParameterKind {
    FOOTHILL_TENSOR,
    FOOTHILL_TENSOR_LIST,
    FOOTHILL_SCALAR,
    FOOTHILL_INT_ARRAY,
    FOOTHILL_INTEGER, /* any integer type, or bool */
    FOOTHILL_REAL,    /* float or double */
    FOOTHILL_DTYPE,
    FOOTHILL_STRING,
    FOOTHILL_SCALAR_LIST,
    FOOTHILL_FLOAT_ARRAY,
    FOOTHILL_BOOL_ARRAY
} foothillParameterKind;

enum { FOOTHILL_READ = 1, FOOTHILL_WRITTEN = 2, FOOTHILL_OPTIONAL = 4 };

typedef struct foothillParameter {
    const char *name;
    const char *type; /* as declared in C */
    foothillParameterKind kind;
    unsigned flags;
    uint64_t dtypes; /* bit n: CANN lists the aclDataType of value n. Listing f32 also admits f64. */
} foothillParameter;

typedef struct foothillOperator {
    const char *name;    /* of phase 2, such as "aclnnCos" */
    const char *header;  /* under aclnnop/ */
    const char *family;  /* its section of the manual's list of operators, such as "unary" */
    const char *meaning; /* the PyTorch function that it computes, such as "cos"; "" if there is none */
    int parameterCount;
    const foothillParameter *parameters;
} foothillOperator;

/* One argument of phase 1: `integer` for FOOTHILL_INTEGER and FOOTHILL_DTYPE, `real` for FOOTHILL_REAL,
   otherwise `pointer`. */
typedef union foothillArgument {
    const void *pointer;
    int64_t integer;
    double real;
} foothillArgument;

/* Makes the output for `parameter`. It returns a descriptor, which stays its own, or NULL on failure. */
typedef struct foothillAllocator {
    aclTensor *(*allocate)(void *context, int parameter, aclDataType dtype, const int64_t *shape, int rank);
    void *context;
} foothillAllocator;

/* The operators are numbered from 0; NULL past the last. */
ACL_FUNC_VISIBILITY const foothillOperator *foothillGetOperator(size_t index);

/* The name of a kind of parameter, such as "TENSOR", for bindings; NULL past the last. */
ACL_FUNC_VISIBILITY const char *foothillGetParameterKindName(foothillParameterKind kind);

/* Phase 1 of any operator. With an allocator, outputs may be NULL: it is asked for each with the inferred
   shape and dtype. */
ACL_FUNC_VISIBILITY aclnnStatus foothillPlan(const foothillOperator *op, const foothillArgument *arguments,
                                             const foothillAllocator *allocator, uint64_t *workspaceSize,
                                             aclOpExecutor **executor);

/* Phase 2 of any operator. */
ACL_FUNC_VISIBILITY aclnnStatus foothillLaunch(void *workspace, uint64_t workspaceSize,
                                               aclOpExecutor *executor, aclrtStream stream);

/* The CPU's instruction set and thread count in use; NULL and 0 if FOOTHILL_ISA or FOOTHILL_THREADS is
   bad. */
ACL_FUNC_VISIBILITY const char *foothillGetInstructionSet(void);
ACL_FUNC_VISIBILITY int foothillGetThreadCount(void);

#ifdef __cplusplus
}
#endif

#endif
