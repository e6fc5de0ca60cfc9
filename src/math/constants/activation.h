/* Generated from tools/sollya/activation.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* 1 / sqrt 2, and the coefficients of 2 sqrt(2 / pi) (x + 0.044715 x^3). */
#define GELU_SCALE_HI 0x1.6a09e667f3bcdp-1
#define GELU_SCALE_LO (-0x1.bdd3413b26456p-55)
#define GELU_LINEAR_HI 0x1.9884533d43651p0
#define GELU_LINEAR_LO (-0x1.cbc0d30ebfd15p-54)
#define GELU_CUBIC_HI 0x1.2444f2a4d8b4bp-4
#define GELU_CUBIC_LO (-0x1.6c843a29d1c7p-61)
