/* The fft primitive in f32 and c64, on KISS FFT. That is quadratic in a prime factor of the length, so a
   length with a large one is turned into a convolution of a good length, after Bluestein. */
#include "plan/primitives/fft.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/libraries/library.h"
#include "cpu/primitives/fourier.h"
#include "runtime/device/arguments.h"

enum { MOST_THREADS = 64, LARGEST_DIRECT_FACTOR = 31, MOST_KEPT_ELEMENTS = 1 << 21 };

/* The tables and buffers for one length. KISS FFT writes to its own, so each thread has a set. */
typedef struct transform {
    int n, padded; /* they differ for a convolution */
    bool real;
    void *kiss;
    fh_c64 *first, *second; /* buffers, [padded] */
    fh_c64 *chirp,
        *filter; /* e^(-pi i j^2 / n), [n]; the transform of its conjugate over `padded`, [padded] */
    fh_c64 memory[];
} transform;

typedef struct job {
    const fh_view *out, *in;
    int threads;
    atomic_bool failed;
} job;

/* Tables take longer to make than to use once, so each thread's latest are kept. */
static transform *_Atomic kept[MOST_THREADS];

static void destroy(transform *t)
{
    if (t)
        free(t->kiss);
    free(t);
}

static bool has_large_factor(int n)
{
    for (int factor = 2; factor <= LARGEST_DIRECT_FACTOR; factor++)
        while (n % factor == 0)
            n /= factor;
    return n > 1;
}

/* KISS FFT transforms real rows of even length as such. */
static bool stays_real(const transform *t)
{
    return t->real && t->n % 2 == 0 && t->padded == t->n;
}

static void make_filter(transform *t)
{
    memset(t->first, 0, t->padded * sizeof(fh_c64));
    for (int64_t j = 0, period = 2 * (int64_t)t->n; j < t->n; j++) {
        fh_c128 z = fh_root_of_unity(j * j % period, period);
        t->chirp[j] = (fh_c64){(float)z.re, (float)z.im};
        t->first[j] = (fh_c64){(float)(z.re / t->padded), (float)(-z.im / t->padded)};
        t->first[j ? t->padded - j : 0] = t->first[j];
    }
    fh_kiss.fft(t->kiss, t->first, t->filter);
}

static transform *create(int n, bool real)
{
    transform head = {n, has_large_factor(n) ? fh_kiss.fft_next_fast_size(2 * n - 1) : n, .real = real};
    size_t padded = head.padded;
    size_t elements = head.padded > n ? 3 * padded + n : real && !stays_real(&head) ? 2 * padded : 0;
    transform *t = malloc(sizeof *t + elements * sizeof(fh_c64));
    if (!t)
        return NULL;
    *t = head;
    t->kiss = (stays_real(t) ? fh_kiss.fftr_alloc : fh_kiss.fft_alloc)(t->padded, false, NULL, NULL);
    if (!t->kiss) {
        free(t);
        return NULL;
    }
    if (elements) {
        t->first = t->memory;
        t->second = t->first + padded;
    }
    if (t->padded > n) {
        t->filter = t->second + padded;
        t->chirp = t->filter + padded;
        make_filter(t);
    }
    return t;
}

static fh_c64 product(fh_c64 a, fh_c64 b)
{
    return (fh_c64){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* With jk = (j^2 + k^2 - (k - j)^2) / 2, the transform is chirp * convolution(chirp * in, 1 / chirp). A
   second forward transform inverts the first, but for the order of its results. */
static void convolve(const transform *t, fh_c64 *out, int bins, const fh_c64 *in)
{
    for (int j = 0; j < t->n; j++)
        t->first[j] = product(in[j], t->chirp[j]);
    memset(t->first + t->n, 0, (t->padded - t->n) * sizeof(fh_c64));
    fh_kiss.fft(t->kiss, t->first, t->second);
    for (int j = 0; j < t->padded; j++)
        t->second[j] = product(t->second[j], t->filter[j]);
    fh_kiss.fft(t->kiss, t->second, t->first);
    for (int k = 0; k < bins; k++)
        out[k] = product(t->first[k ? t->padded - k : 0], t->chirp[k]);
}

static void transform_real(const transform *t, fh_c64 *out, const float *in)
{
    if (stays_real(t)) {
        fh_kiss.fftr(t->kiss, in, out);
        return;
    }
    int bins = t->n / 2 + 1;
    for (int j = 0; j < t->n; j++)
        t->first[j] = (fh_c64){in[j], 0};
    if (t->padded > t->n) {
        convolve(t, out, bins, t->first);
    } else {
        fh_kiss.fft(t->kiss, t->first, t->second);
        memcpy(out, t->second, bins * sizeof(fh_c64));
    }
    out[0].im = 0;
    if (t->n % 2 == 0)
        out[bins - 1].im = 0;
}

static void transform_rows(void *context, int64_t begin, int64_t end, int thread)
{
    job *j = context;
    int n = (int)j->in->shape.dim[1];
    bool real = j->in->dtype == ACL_FLOAT;
    transform *t = atomic_exchange(&kept[thread], NULL);
    if (!t || t->n != n || t->real != real) {
        destroy(t);
        t = create(n, real);
    }
    if (!t) {
        j->failed = true;
        return;
    }
    for (int64_t row = begin; row < end; row++) {
        void *out = fh_view_row(j->out, row), *in = fh_view_row(j->in, row);
        if (real)
            transform_real(t, out, in);
        else if (t->padded > n)
            convolve(t, out, n, in);
        else
            fh_kiss.fft(t->kiss, in, out);
    }
    destroy(t->padded <= MOST_KEPT_ELEMENTS / j->threads ? atomic_exchange(&kept[thread], t) : t);
}

static aclError single_fft(const fh_view *out, const fh_view *in)
{
    job j = {out, in, .failed = false};
    FH_TRY(fh_kiss_load());
    int64_t rows = j.in->shape.dim[0];
    int threads = fh_threads_for(5 * (double)fh_view_count(j.in));
    j.threads = (int)FH_MIN(FH_MIN(threads, MOST_THREADS), rows);
    fh_parallel(j.threads, rows, transform_rows, &j);
    return j.failed ? fh_out_of_host_memory("preparing a Fourier transform") : ACL_SUCCESS;
}

/* Bin k of the inverse is bin n - k of the forward transform. */
static void reverse_bins(void *context, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const fh_view *out = context;
    int64_t n = out->shape.dim[1];
    size_t words = fh_dtype_size(out->dtype) / sizeof(fh_c64);
    for (int64_t row = begin; row < end; row++) {
        char *bins = fh_view_row(out, row);
        for (int64_t k = 1; k < n - k; k++)
            for (size_t w = 0; w < words; w++) {
                char held[sizeof(fh_c64)], *low = bins + (k * words + w) * sizeof held,
                                           *high = bins + ((n - k) * words + w) * sizeof held;
                memcpy(held, low, sizeof held);
                memcpy(low, high, sizeof held);
                memcpy(high, held, sizeof held);
            }
    }
}

aclError fh_cpu_fft(const fh_plan *plan, const fh_step *step)
{
    (void)plan;
    const fh_fft_params *params = fh_step_params(step);
    fh_view out = step->view[0];
    FH_TRY((out.dtype == ACL_COMPLEX128 ? fh_cpu_double_fft : single_fft)(&out, &step->view[1]));
    if (params->direction == FH_INVERSE)
        fh_parallel(fh_threads_for(0.5 * (double)fh_view_count(&out)), out.shape.dim[0], reverse_bins, &out);
    return ACL_SUCCESS;
}
