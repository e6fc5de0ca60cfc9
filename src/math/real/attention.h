/* The terms of attention that keep what is excluded out of the result. */
#pragma once

#include "math/core/rows.h"
