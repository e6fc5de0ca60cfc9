#include "cpu/device/parallel.h"

#include <omp.h>
#include <pthread.h>

#include "base/float_mode.h"
#include "base/macros.h"
#include "cpu/device/run.h"

/* Less work than this does not repay waking a thread. */
static const double NANOSECONDS_PER_THREAD = 2000;

int fh_threads_for(double nanoseconds)
{
    if (nanoseconds < 2 * NANOSECONDS_PER_THREAD)
        return 1;
    double worthwhile = nanoseconds / NANOSECONDS_PER_THREAD;
    int threads = fh_cpu_threads();
    return worthwhile < threads ? (int)worthwhile : threads;
}

void fh_parallel(int threads, int64_t items, fh_work *work, void *job)
{
    if (threads <= 1 || items <= 1) {
        work(job, 0, items, 0);
        return;
    }
#pragma omp parallel num_threads(FH_MIN(threads, items))
    {
        int thread = omp_get_thread_num(), team = omp_get_num_threads();
        fh_float_mode saved = fh_float_mode_enter();
        work(job, items * thread / team, items * (thread + 1) / team, thread);
        fh_float_mode_leave(saved);
    }
}

/* A forked child inherits the record of its parent's team but not the threads, and would wait for them for
   ever. Dismissing the team first lets both processes start a new one. */
static void dismiss_team(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(dismiss_team, NULL, NULL);
}
