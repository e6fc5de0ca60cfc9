/* The element-wise loops of the normalize primitive. Its sums and maxima come from the folds. */
#pragma once

#include "cpu/walk/slab.h"
#include "plan/primitives/normalize.h"

/* Weights or biases for the rows of a block. */
typedef struct fh_factors {
    const char *start;
    int64_t pitch;    /* in bytes */
    bool per_element; /* or else each row has one */
} fh_factors;

/* Rows of FH_SHORTEST_NORMALIZED elements or more. All but `in` and `out` is in the dtype of the arithmetic,
   and the arrays have one member for each row. */
typedef struct fh_row_job {
    fh_panel in, out; /* they may coincide */
    const void *gains, *centres, *scales, *offsets;
    bool one_row; /* the rows are parts of one, and share the first member of those */
    fh_factors weight, bias;
    int64_t ahead; /* bytes from `in` to rows that the cache should fetch meanwhile */
} fh_row_job;

typedef void fh_row_loop(const fh_row_job *job);

enum { FH_MOST_NORMALIZED_ROWS = 256 };

/* One number for each row of a strip, in the dtype of the arithmetic. */
typedef union fh_per_row {
    float f32[FH_MOST_NORMALIZED_ROWS];
    double f64[FH_MOST_NORMALIZED_ROWS];
} fh_per_row;

typedef struct fh_row_statistics {
    _Alignas(64) fh_per_row gains, centres, scales, offsets;
    double sums[FH_MOST_NORMALIZED_ROWS], squares[FH_MOST_NORMALIZED_ROWS];
    double errors[FH_MOST_NORMALIZED_ROWS]; /* of a sum of f64 */
} fh_row_statistics;

typedef struct fh_row_loops {
    fh_row_loop *exponentiate; /* raised_exp(x, centre), into the dtype of the arithmetic */
    fh_row_loop *scale;        /* x * scale, from that dtype */
    fh_row_loop *standardize;  /* ((x * gain - centre) * scale + offset) * weight + bias */
    /* These work on the statistics of n rows. The first makes the scales of a softmax from sums and
       centres. */
    void (*invert_sums)(fh_row_statistics *s, int64_t n);
    /* Sums become means, and the centres are those as the arithmetic can hold them. */
    void (*average_sums)(fh_row_statistics *s, int64_t n, double length);
    /* Sums of squares about the centres become rstd. So do the scales, and the offsets make up for the
       rounding of the centres. The gain is 1, or 0 for a row that must be measured again: its squares are
       out of range, or the error of its mean would show. Returns whether there is such a row. */
    bool (*invert_squares)(fh_row_statistics *s, int64_t n, double length, double epsilon);
} fh_row_loops;

typedef const fh_row_loops fh_row_table[FH_DTYPE_LIMIT];
