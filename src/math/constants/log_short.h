/* Generated from tools/sollya/log_short.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* 2 atanh(s) / s in powers of s^2, for |s| <= 0.1716, to 2^-37.7. */
FH_TABLE double log_short_series[] = {0x1.0000000004a38p1, 0x1.555554daaa158p-1, 0x1.999a9ccdbfeb5p-2,
                                      0x1.2432b0f92b6c5p-2, 0x1.e3b1f3ef74854p-3};

/* 2 atanh(s) / s in powers of s^2, for |s| <= 1/3, to 2^-33.2. */
FH_TABLE double log1p_short_series[] = {0x1.ffffffff27309p0,  0x1.555559932ae96p-1, 0x1.99962b14608d2p-2,
                                        0x1.2513817b8730ap-2, 0x1.b6223ecc49385p-3, 0x1.f3fac9f73d08p-3};
