/* Generated from tools/sollya/inverse_trigonometric.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* The product of these is pi / 4, to 2^-35.0. */
#define OCTANT_UNIT_F32 0x1.0003fp0f
#define OCTANT_ANGLE_F32 0x1.921986p-1f

/* The product of these is pi / 4, to 2^-62.4. */
#define OCTANT_UNIT_F64 0x1.00000000000f4p0
#define OCTANT_ANGLE_F64 0x1.921fb54442b99p-1

/* asin s = s + s^3 p(s^2) for |s| <= 1/2, to a relative 2^-27.6. */
FH_TABLE float asin_series_f32[] = {0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b72p-5f, 0x1.8c415ap-6f,
                                    0x1.5959aap-5f};

/* asin s = s + s^3 p(s^2) for |s| <= 1/2, to a relative 2^-55.9. */
FH_TABLE double asin_series_f64[] = {0x1.555555555539p-3,  0x1.333333336e80fp-4,  0x1.6db6db427a4f8p-5,
                                     0x1.f1c72c38fb342p-6, 0x1.6e89f440197a8p-6,  0x1.1c6be1a68770bp-6,
                                     0x1.c6fdc1aaa59bcp-7, 0x1.8ec2fca6002c5p-7,  0x1.abcf5cd7f42b6p-8,
                                     0x1.3ff4a9908979ep-6, -0x1.09d3283354289p-6, 0x1.056d6c811bcb5p-5};

/* atan t = t + t^3 p(t^2) for |t| <= 0.6, to a relative 2^-28.5. */
FH_TABLE float atan_series_f32[] = {-0x1.555538p-2f, 0x1.998ceep-3f,  -0x1.23a544p-3f,
                                    0x1.b6cd58p-4f,  -0x1.285c44p-4f, 0x1.e42ap-6f};

/* atan t = t + t^3 p(t^2) for |t| <= 0.6, to a relative 2^-59.3. */
FH_TABLE double atan_series_f64[] = {-0x1.5555555555542p-2, 0x1.99999999972dfp-3,  -0x1.24924923b8b68p-3,
                                     0x1.c71c7179bda11p-4,  -0x1.745d0f17ba25fp-4, 0x1.3b132158fc738p-4,
                                     -0x1.110a48bde41f1p-4, 0x1.e16daefc405c1p-5,  -0x1.ac570ec770bc3p-5,
                                     0x1.79470462a5b9dp-5,  -0x1.394daf8d657ccp-5, 0x1.bce39d9839e0fp-6,
                                     -0x1.c8c377d42b152p-7, 0x1.e47f50cbed58fp-9};
