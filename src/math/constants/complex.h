/* Generated from tools/sollya/complex.sollya by tools/sollya/generate. Do not edit. */
#pragma once

#include "math/simd/simd.h"

/* sin r = r + r^3 p(r^2) for |r| < 0.786, to a relative 2^-27.9. */
FH_TABLE double sin_series_c64[] = {-0x1.555545135a198p-3, 0x1.1107333e7c51ap-7, -0x1.994133285851p-13};

/* cos r = 1 + r^2 p(r^2) for |r| < 0.786, to a relative 2^-33.8. */
FH_TABLE double cos_series_c64[] = {-0x1.ffffffcb2e2afp-2, 0x1.55553c5aacf6bp-5, -0x1.6c07e596c19bep-10,
                                    0x1.9913d776df7c1p-16};

/* atan t = t + t^3 p(t^2) for |t| <= 1, to a relative 2^-28.5. */
FH_TABLE double atan_series_c64[] = {-0x1.55553e5a3f2dcp-2, 0x1.9991fd2552a69p-3,  -0x1.2421b528d8141p-3,
                                     0x1.c099fe72389c5p-4,  -0x1.583491fb6ec39p-4, 0x1.dac9e81068c97p-5,
                                     -0x1.fed168ae884f4p-6, 0x1.65a6659778c76p-7,  -0x1.d62fffc77386fp-10};

/* atan t = t + t^3 p(t^2) for |t| < 0.0157, to a relative 2^-72.0. */
FH_TABLE double atan_series_c128[] = {-0x1.5555555555555p-2, 0x1.9999999992612p-3, -0x1.249247b61e5f7p-3,
                                      0x1.c6e483736fc9ep-4};

/* atan(k / 32) in two words. */
FH_TABLE double atan_steps[] = {0.0,
                                0.0,
                                0x1.ffd55bba97625p-6,
                                -0x1.5ec431444912cp-60,
                                0x1.ff55bb72cfdeap-5,
                                -0x1.c934d86d23f1dp-60,
                                0x1.7ee182602f10fp-4,
                                -0x1.cfb654c0c3d98p-58,
                                0x1.fd5ba9aac2f6ep-4,
                                -0x1.cd37686760c17p-59,
                                0x1.3d6eee8c6626cp-3,
                                0x1.61a3b0ce9281bp-57,
                                0x1.7b97b4bce5b02p-3,
                                0x1.347b0b4f881cap-58,
                                0x1.b90d7529260a2p-3,
                                0x1.17b10d2e0e5abp-61,
                                0x1.f5b75f92c80ddp-3,
                                0x1.8ab6e3cf7afbdp-57,
                                0x1.18bf5a30bf178p-2,
                                0x1.30ca4748b1bf9p-57,
                                0x1.362773707ebccp-2,
                                -0x1.963a544b672d8p-57,
                                0x1.530ad9951cd4ap-2,
                                -0x1.2566480884082p-57,
                                0x1.6f61941e4def1p-2,
                                -0x1.c63aae6f6e918p-56,
                                0x1.8b24d394a1b25p-2,
                                0x1.b6d0ba3748fa8p-56,
                                0x1.a64eec3cc23fdp-2,
                                -0x1.24dec1b50b7ffp-56,
                                0x1.c0db4c94ec9fp-2,
                                -0x1.cc1ce70934c34p-56,
                                0x1.dac670561bb4fp-2,
                                0x1.a2b7f222f65e2p-56,
                                0x1.f40dd0b541418p-2,
                                -0x1.a3992dc382a23p-57,
                                0x1.0657e94db30dp-1,
                                -0x1.d5b495f6349e6p-56,
                                0x1.1255d9bfbd2a9p-1,
                                -0x1.2bdaee1c0ee35p-58,
                                0x1.1e00babdefeb4p-1,
                                -0x1.928df287a668fp-58,
                                0x1.2958e59308e31p-1,
                                -0x1.09e73b0c6c087p-56,
                                0x1.345f01cce37bbp-1,
                                0x1.1021137c71102p-55,
                                0x1.3f13fb89e96f4p-1,
                                0x1.ecf8b492644fp-56,
                                0x1.4978fa3269ee1p-1,
                                0x1.2419a87f2a458p-56,
                                0x1.538f57b89061fp-1,
                                -0x1.1bb74abda520cp-55,
                                0x1.5d58987169b18p-1,
                                0x1.0028e4bc5e7cap-57,
                                0x1.66d663923e087p-1,
                                -0x1.6ea6febe8bbbap-56,
                                0x1.700a7c5784634p-1,
                                -0x1.8c34d25aadef6p-56,
                                0x1.78f6bbd5d315ep-1,
                                0x1.406a08980374p-55,
                                0x1.819d0b7158a4dp-1,
                                -0x1.bf76229d3b917p-56,
                                0x1.89ff5ff57f1f8p-1,
                                -0x1.55b9a5e177a1bp-55,
                                0x1.921fb54442d18p-1,
                                0x1.1a62633145c07p-55};
