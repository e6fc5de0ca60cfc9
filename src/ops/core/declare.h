/* A file of planners, X.c, begins with this. It brings the planners' toolkit, and declares for each row of
   X.def a struct of its arguments: OPERATOR(aclnnTril, ..., IN(self, ...) INTEGER(int64_t, diagonal) OUT(out,
   ...)) gives

       typedef struct { const fh_view *self; int64_t diagonal; fh_output out; } aclnnTril_arguments;

   The build names X.def in FH_ROWS. The file ends with ops/core/define.h. */
#pragma once

#include "ops/core/checks.h"
#include "ops/core/elementwise.h"
#include "ops/core/rows.h"
#include "plan/compose/copy.h"

#define FH_MEMBER(name, member) __typeof__(((fh_argument *)NULL)->member) name;
#define FH_MEMBER_A(type, name, kind, passed, member, ...) FH_MEMBER(name, member) FH_MEMBER_B
#define FH_MEMBER_B(type, name, kind, passed, member, ...) FH_MEMBER(name, member) FH_MEMBER_A
#define FH_MEMBER_A_END
#define FH_MEMBER_B_END

#define FUNCTION(header, ...)
#define HEADER(header)
#define OPERATOR(name, header, meaning, plan, parameters) \
    typedef struct {                                      \
        FH_EACH(FH_MEMBER, parameters)                    \
    } name##_arguments;
#include FH_ROWS
#undef OPERATOR
