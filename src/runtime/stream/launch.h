/* What the operator entry points need from the runtime. */
#pragma once

#include "acl/acl_rt.h"
#include "plan/plan.h"

/* Runs a bound plan in stream order, now if it can; otherwise the stream keeps a clone. `label` is as in
   fh_task. */
aclError fh_launch(aclrtStream stream, fh_plan *plan, char *label);

/* Whether the bytes `span`, relative to `base`, may be used as device memory. If not, records a message that
   names the operator and the argument, and returns ACLNN_ERR_PARAM_INVALID. */
aclError fh_memory_check(const void *base, fh_span span, const char *operator_name, const char *argument);

/* Changes whenever a past verdict of fh_memory_check may have. */
uint64_t fh_memory_epoch(void);
