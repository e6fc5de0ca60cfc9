/* Not compiled: cmake/headers.cmake preprocesses this into one record per declaration, and writes the
   aclnnop/ headers from them. A record is a header's name, then its text; each @ ends a declaration. */
#include "ops/core/rows.h"

// clang-format off
#define HEADER(header) RECORD header
#define FUNCTION(header, ...) RECORD header ACLNN_API __VA_ARGS__@
#define OPERATOR(name, header, meaning, plan, parameters) \
    RECORD header \
    ACLNN_API aclnnStatus name##GetWorkspaceSize(FH_EACH(DECLARE, parameters) uint64_t *workspaceSize, aclOpExecutor **executor)@ \
    ACLNN_API aclnnStatus name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream)@
// clang-format on

#include "generated/operators.inc"
