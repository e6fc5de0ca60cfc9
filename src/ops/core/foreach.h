/* Running the planner of a FOREACH row, on resolved arguments. */
#pragma once

#include "ops/core/call.h"

aclnnStatus fh_for_each_member(fh_call *call);
