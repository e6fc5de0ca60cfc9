/* Generated from tools/sollya/hyperbolic.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* (cosh r - 1) / r^2 in powers of r^2, for a relative error of 2^-33.2. */
FH_TABLE float cosh_series_f32[] = {0x1p-1f, 0x1.5554e4p-5f, 0x1.6d5152p-10f};

/* (cosh r - 1) / r^2 in powers of r^2, for a relative error of 2^-58.0. */
FH_TABLE double cosh_series_f64[] = {0x1.000000000000bp-1, 0x1.5555555550259p-5, 0x1.6c16c18542317p-10,
                                     0x1.a0199781439b9p-16, 0x1.28af86d2c0d9p-22};

/* (sinh r - r) / r^3 in powers of r^2, for a relative error of 2^-26.1. */
FH_TABLE float sinh_series_f32[] = {0x1.5554bp-3f, 0x1.1227ap-7f};

/* (sinh r - r) / r^3 in powers of r^2, for a relative error of 2^-61.6. */
FH_TABLE double sinh_series_f64[] = {0x1.5555555555559p-3, 0x1.111111110f652p-7, 0x1.a01a01b0053f1p-13,
                                     0x1.71ddf80a073e6p-19, 0x1.af5f36d38b2p-26};

/* (tanh r - r) / r^3 up to 1 in powers of r^2, for a relative error of 2^-27.6. */
FH_TABLE float tanh_series[] = {-0x1.55553cp-2f, 0x1.110be6p-3f, -0x1.b96288p-5f, 0x1.600bd6p-6f,
                                -0x1.04675p-7f,  0x1.2db79ep-9f, -0x1.7806d8p-12f};

/* e^(2 r) to 2^-27.9, relative. */
FH_TABLE float exp_twice_series[] = {0x1p0f,         0x1p1f,         0x1.fffff8p0f, 0x1.55548cp0f,
                                     0x1.555b82p-1f, 0x1.123d02p-2f, 0x1.686aa2p-4f};
