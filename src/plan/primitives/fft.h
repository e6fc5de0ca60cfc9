/* fft: the discrete Fourier transform of each row, out[k] = sum of in[j] e^(-2 pi i jk / n), unscaled; the
   inverse has the opposite sign. The results may depend on the library.

   The step's views are the output, then the input, [rows, n]. Both are dense and neither is empty. An input
   of c64 or c128 gives n elements of its dtype. One of f32 or f64 gives the first n / 2 + 1, in c64 or c128,
   and only goes forward. fh_limits has the greatest n. */
#pragma once

#include "plan/plan.h"

typedef enum fh_fft_direction { FH_FORWARD, FH_INVERSE } fh_fft_direction;

typedef struct fh_fft_params {
    fh_fft_direction direction;
} fh_fft_params;

/* Transforms the last dimension of contiguous views, of any rank. */
void fh_fft(fh_plan *plan, fh_fft_direction direction, const fh_view *out, const fh_view *in);
