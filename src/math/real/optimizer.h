/* The arithmetic of optimisers. Their rows need nothing but the compiler's builtins. */
#pragma once

#include "math/core/element.h"
