/* Generated from tools/sollya/inverse_hyperbolic.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* atanh s = s + s^3 P(s^2) for |s| <= 1/2, to a relative 2^-29.4. */
FH_TABLE float atanh_series_f32[] = {0x1.55554p-2f,  0x1.99a674p-3f, 0x1.234ddp-3f,
                                     0x1.e3fbcep-4f, 0x1.a6ddeap-5f, 0x1.692dc6p-3f};

/* atanh s = s + s^3 P(s^2) for |s| <= 1/2, to a relative 2^-60.9. */
FH_TABLE double atanh_series_f64[] = {0x1.555555555554cp-2,  0x1.999999999b38ap-3,  0x1.24924923c7b51p-3,
                                      0x1.c71c722b1623ep-4,  0x1.745d08a992d42p-4,  0x1.3b15123dc5a76p-4,
                                      0x1.10fa69e01d5b5p-4,  0x1.e3eb6aca2b2ddp-5,  0x1.9e7b23bb89c64p-5,
                                      0x1.e74764a9e3a3p-5,   -0x1.4a26fa7b09df5p-8, 0x1.64dad21afcfd6p-3,
                                      -0x1.8fb4f8bc38b2cp-3, 0x1.eca6731437fdbp-3};
