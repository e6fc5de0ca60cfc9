/* Generated from tools/sollya/power.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* e^r = 1 + r + r^2 P(r) for |r| <= 0.347, to a relative 2^-28.2. */
FH_TABLE float pow_series_f32[] = {0x1.fffffcp-2f, 0x1.55549p-3f, 0x1.5558a2p-5f, 0x1.123adp-7f,
                                   0x1.6a5e34p-10f};

/* The same for |r| <= 0.0217, to a relative 2^-56.2. */
FH_TABLE double pow_series_f64[] = {0x1.fffffffffffbap-2, 0x1.555555548e1a1p-3, 0x1.55555558eae32p-5,
                                    0x1.11123bc201cp-7, 0x1.6c14d62d0c632p-10};

/* The guess and the Newton step of rsqrt, good to a relative 2^-10.1. */
#define RSQRT_OFFSET_F32 0x1.16714p63f
#define RSQRT_NEWTON_F32 0x1.e41834p0f

/* 1 / sqrt(1 - e) = 1 + e P(e) to 2^-30.9, while e P(e) is under the limit. */
FH_TABLE float rsqrt_series_f32[] = {0x1.00001ap-1f, 0x1.8p-2f};
#define RSQRT_CORRECTION_LIMIT_F32 0x1.d49922p-11f

/* 1 / sqrt w on [3/4, 27/32], to a relative 2^-21.2. */
FH_TABLE double rsqrt_series_f64[] = {0x1.39f2c2082da59p1, -0x1.8a855110d47f6p1, 0x1.294a83f517fe3p1,
                                      -0x1.63634e5a65652p-1};
