/* The histogram primitive. Each thread counts a part of the input into a row of its own. */
#include "plan/primitives/histogram.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "aclnn/opdev/op_errno.h"
#include "base/error.h"
#include "base/macros.h"
#include "cpu/device/parallel.h"
#include "cpu/walk/kernel.h"
#include "math/real/order.h"

enum { BLOCK = 512 };

typedef struct job {
    const fh_view *view;
    const fh_histogram_params *params;
    int64_t bins;
    bool ranged, weighted;
    const double *edges;
    atomic_bool stray; /* a bin number was out of bounds */
} job;

/* Elements [first, first + n) of a contiguous view after a route: in `buffer`, or where they are. */
static const void *load(const fh_view *view, const fh_route *route, int64_t first, int64_t n, void *buffer)
{
    const char *start = fh_view_start(view) + first * fh_dtype_size(view->dtype);
    if (route->length == 0)
        return start;
    fh_cpu_cast(route, n, buffer, start);
    return buffer;
}

static void count_in_range(const job *j, int64_t *counts, const double *x, int64_t n)
{
    int32_t nearest[BLOCK];
    const double *edges = j->edges;
    int64_t bins = j->bins;
    double low = edges[0], high = edges[bins];
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        nearest[i] = (int32_t)histogram_edge(x[i], low, high, (double)bins);
    for (int64_t i = 0; i < n; i++)
        counts[histogram_bin(x[i], nearest[i], edges[nearest[i]], bins)]++;
}

static void add_numbered(job *j, void *totals, const int64_t *bin, const double *weights, int64_t n)
{
    uint64_t bins = j->bins;
    for (int64_t i = 0; i < n; i++)
        if ((uint64_t)bin[i] >= bins)
            j->stray = true;
        else if (weights)
            ((double *)totals)[bin[i]] += weights[i];
        else
            ((int64_t *)totals)[bin[i]]++;
}

static void add_part(void *shared, int64_t begin, int64_t end, int thread)
{
    job *j = shared;
    char *totals = fh_view_row(&j->view[FH_HISTOGRAM_TOTALS], thread);
    double elements[BLOCK], weights[BLOCK];
    for (int64_t first = begin; first < end && !j->stray; first += BLOCK) {
        int64_t n = FH_MIN(BLOCK, end - first);
        const void *x = load(&j->view[FH_HISTOGRAM_IN], &j->params->from_in, first, n, elements);
        if (j->ranged)
            count_in_range(j, (int64_t *)totals, x, n);
        else
            add_numbered(j, totals, x,
                         j->weighted ? load(&j->view[FH_HISTOGRAM_WEIGHTS], &j->params->from_weights, first,
                                            n, weights)
                                     : NULL,
                         n);
    }
}

/* Adds up the threads' integer counts, into the f64 of the first row. */
static void total_counts(char *rows, int threads, int64_t bins)
{
    for (int64_t bin = 0; bin < bins; bin++) {
        int64_t count = 0;
        for (int t = 0; t < threads; t++)
            count += ((const int64_t *)rows)[t * (bins + 1) + bin];
        memcpy(rows + bin * sizeof(double), &(double){(double)count}, sizeof(double));
    }
}

aclError fh_cpu_histogram(const fh_plan *plan, const fh_step *step)
{
    const fh_view *totals = step->view, *in = &step->view[FH_HISTOGRAM_IN];
    job j = {.view = step->view,
             .params = fh_step_params(step),
             .bins = totals->shape.dim[1] - 1,
             .ranged = fh_view_in_memory(&step->view[FH_HISTOGRAM_RANGE]),
             .weighted = fh_view_in_memory(&step->view[FH_HISTOGRAM_WEIGHTS])};
    if (j.ranged) {
        j.edges = (const double *)fh_view_start(&step->view[FH_HISTOGRAM_RANGE]);
        if (!isfinite(j.edges[0]) || !isfinite(j.edges[j.bins]))
            return fh_fail(ACLNN_ERR_PARAM_INVALID, "%s: the range of %s, %g to %g, is not finite",
                           plan->name, in->name, j.edges[0], j.edges[j.bins]);
    }
    int threads = fh_threads_for((double)fh_view_count(in));
    threads = (int)FH_MIN(threads, totals->shape.dim[0]);
    memset(fh_view_start(totals), 0, threads * (j.bins + 1) * sizeof(double));
    fh_parallel(threads, fh_view_count(in), add_part, &j);
    if (j.stray)
        return fh_fail(ACLNN_ERR_PARAM_INVALID,
                       "%s: %s holds a value that is negative, or not below the %" PRId64
                       " bins of the output",
                       plan->name, in->name, j.bins);
    if (!j.weighted)
        total_counts(fh_view_start(totals), threads, j.bins);
    return ACL_SUCCESS;
}
