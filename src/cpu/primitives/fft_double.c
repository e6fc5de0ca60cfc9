/* The transform in f64 and c128, for which Debian's KISS FFT has no build: a product with the Fourier matrix,
   of which each thread makes a few columns at a time. */
#include <stdlib.h>

#include "base/error.h"
#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/libraries/library.h"
#include "cpu/primitives/fourier.h"
#include "runtime/device/arguments.h"

enum { BINS_AT_ONCE = 32, ROWS_AT_ONCE = 1024 };

typedef struct job {
    const fh_view *out, *in;
    int n, bins, blocks;
    fh_c128 *roots, *columns; /* [n], and [threads, n, BINS_AT_ONCE] */
} job;

static void make_columns(const job *j, fh_c128 *columns, int first, int count)
{
    for (int row = 0; row < j->n; row++)
        for (int c = 0, power = row * first % j->n; c < count; c++, power += row) {
            power -= power >= j->n ? j->n : 0;
            columns[row * count + c] = j->roots[power];
        }
}

static void transform_blocks(void *context, int64_t begin, int64_t end, int thread)
{
    const job *j = context;
    fh_c128 *columns = j->columns + (ptrdiff_t)thread * j->n * BINS_AT_ONCE;
    for (int64_t item = begin; item < end; item++) {
        int64_t top = item / j->blocks * ROWS_AT_ONCE;
        int first = (int)(item % j->blocks) * BINS_AT_ONCE, count = FH_MIN(BINS_AT_ONCE, j->bins - first);
        int rows = (int)FH_MIN(ROWS_AT_ONCE, j->in->shape.dim[0] - top);
        const void *in = fh_view_row(j->in, top);
        fh_c128 *out = (fh_c128 *)fh_view_row(j->out, top) + first;
        make_columns(j, columns, first, count);
        if (j->in->dtype == ACL_DOUBLE)
            fh_blas.dgemm(FH_ROW_MAJOR, FH_NO_TRANSPOSE, FH_NO_TRANSPOSE, rows, 2 * count, j->n, 1, in, j->n,
                          &columns->re, 2 * count, 0, &out->re, 2 * j->bins);
        else
            fh_blas.zgemm(FH_ROW_MAJOR, FH_NO_TRANSPOSE, FH_NO_TRANSPOSE, rows, count, j->n, &(fh_c128){1, 0},
                          in, j->n, columns, count, &(fh_c128){0, 0}, out, j->bins);
    }
}

aclError fh_cpu_double_fft(const fh_view *out, const fh_view *in)
{
    FH_TRY(fh_blas_load());
    job j = {out, in, .n = (int)in->shape.dim[1], .bins = (int)out->shape.dim[1]};
    j.blocks = FH_CEIL_DIV(j.bins, BINS_AT_ONCE);
    int64_t rows = in->shape.dim[0], items = FH_CEIL_DIV(rows, ROWS_AT_ONCE) * j.blocks;
    int threads = fh_threads_for((double)j.n * j.bins * (1 + (double)rows / 10));
    threads = (int)FH_MIN(FH_MIN(threads, FH_BLAS_MOST_CALLERS), items);
    j.roots = malloc((1 + (size_t)threads * BINS_AT_ONCE) * j.n * sizeof *j.roots);
    if (!j.roots)
        return fh_out_of_host_memory("preparing a Fourier transform");
    j.columns = j.roots + j.n;
    for (int i = 0; i < j.n; i++)
        j.roots[i] = fh_root_of_unity(i, j.n);
    fh_blas_outside outside = fh_blas_enter(false);
    fh_parallel(threads, items, transform_blocks, &j);
    fh_blas_leave(outside);
    free(j.roots);
    return ACL_SUCCESS;
}
