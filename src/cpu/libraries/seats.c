#include "cpu/libraries/seats.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/thread.h"
#include "cpu/device/parallel.h"

/* Upper bounds on a buffer, on the library's code with that of its dependencies, and on a thread's stack. */
static const size_t BUFFER_BYTES = 129 << 20, CODE_BYTES = 64 << 20, THREAD_BYTES = 9 << 20;

/* OpenBLAS is bound to the OpenMP runtime that it brings, unless the process had one before. */
enum { BROUGHT, GLOBAL, RUNTIMES };

/* The OpenMP build asks for the calling thread's team size. The pthreads build has one count for the process,
   whose public setter would start its threads. Any of these may be missing. */
static struct {
    int (*team_size[RUNTIMES])(void);
    void (*set_team_size[RUNTIMES])(int);
    int *process_threads;
    void *(*take_buffer)(int);
    void (*return_buffer)(void *);
} openblas;

/* Changed under FH_LOCK_BLAS. */
static atomic_int seats;
static int seated, forking, clients_threads;
static bool loading;

static FH_THREAD_LOCAL int clients_team_size[RUNTIMES];
static FH_THREAD_LOCAL bool threaded_here;

/* In pieces, as OpenBLAS asks, since the kernel may refuse one large request and grant the same in parts. */
static bool can_map(int pieces, size_t size)
{
    if (pieces == 0)
        return true;
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return false;
    bool can = can_map(pieces - 1, size);
    munmap(trial, size);
    return can;
}

static long count_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

/* At most. All builds of OpenBLAS obey OMP_NUM_THREADS, and some prefer a variable of their own. */
static long expected_threads(void)
{
    long cpus = FH_MIN(sysconf(_SC_NPROCESSORS_CONF), FH_BLAS_MOST_CALLERS);
    long common = count_in("OMP_NUM_THREADS");
    long own = FH_MAX(count_in("OPENBLAS_NUM_THREADS"), count_in("GOTO_NUM_THREADS"));
    return common >= 1 ? FH_MIN(FH_MAX(common, own), cpus) : cpus;
}

/* As it loads, OpenBLAS maps a buffer for each thread that it expects to use. */
static bool can_load(void)
{
    long threads = expected_threads();
    return can_map((int)threads, BUFFER_BYTES + THREAD_BYTES + CODE_BYTES / threads);
}

static void find_controls(void *library, bool is_new)
{
    enum { PTHREADS = 1, OPENMP = 2 };
    int (*threading)(void) = dlsym(library, "openblas_get_parallel");
    int kind = threading ? threading() : 0;
    if (kind == OPENMP) {
        for (int r = 0; r < RUNTIMES; r++) {
            void *scope = r == BROUGHT ? library : RTLD_DEFAULT;
            openblas.team_size[r] = dlsym(scope, "omp_get_max_threads");
            openblas.set_team_size[r] = dlsym(scope, "omp_set_num_threads");
        }
    } else if (kind == PTHREADS) {
        openblas.process_threads = dlsym(library, "blas_cpu_number");
    }
    openblas.take_buffer = dlsym(library, "blas_memory_alloc");
    openblas.return_buffer = dlsym(library, "blas_memory_free");
    /* It does this itself before a fork, and starts them again if the client comes to need them. */
    int (*end_threads)(void) = dlsym(library, "blas_thread_shutdown_");
    if (is_new && end_threads)
        end_threads();
}

void fh_loading_begin(void)
{
    FH_LOCKED(FH_LOCK_BLAS);
    while (loading || forking)
        fh_wait(FH_LOCK_BLAS, FH_NEVER);
    loading = true;
}

void fh_loading_end(void)
{
    FH_LOCKED(FH_LOCK_BLAS);
    loading = false;
    fh_wake(FH_LOCK_BLAS);
}

void *fh_seats_open(const char *file, bool *short_of_memory)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    bool is_new = !library;
    *short_of_memory = is_new && !can_load();
    if (is_new && !*short_of_memory)
        library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (library)
        find_controls(library, is_new);
    return library;
}

/* OpenBLAS keeps the buffers that it has mapped. Those who are seated may be holding theirs meanwhile. */
static bool add_seat(void)
{
    if (seats == FH_BLAS_MOST_CALLERS || !can_map(seated + 1, BUFFER_BYTES))
        return false;
    if (openblas.take_buffer && openblas.return_buffer) {
        void *buffers[FH_BLAS_MOST_CALLERS];
        int count = seats + 1;
        for (int i = 0; i < count; i++)
            buffers[i] = openblas.take_buffer(0);
        for (int i = 0; i < count; i++)
            openblas.return_buffer(buffers[i]);
    }
    seats++;
    return true;
}

bool fh_seats_exist(void)
{
    if (seats)
        return true;
    FH_LOCKED(FH_LOCK_BLAS);
    return seats || add_seat();
}

static bool take_seat(bool waits)
{
    FH_LOCKED(FH_LOCK_BLAS);
    while (forking || (seated == seats && !add_seat())) {
        if (!waits)
            return false;
        fh_wait(FH_LOCK_BLAS, FH_NEVER);
    }
    if (seated++ == 0 && openblas.process_threads) {
        clients_threads = *openblas.process_threads;
        *openblas.process_threads = 1;
    }
    return true;
}

static bool sit(bool waits)
{
    if (!take_seat(waits))
        return false;
    for (int r = 0; r < RUNTIMES; r++)
        if (openblas.team_size[r] && openblas.set_team_size[r]) {
            clients_team_size[r] = openblas.team_size[r]();
            openblas.set_team_size[r](1);
        }
    return true;
}

static bool sit_if_free(void)
{
    return sit(false);
}

static void stand(void)
{
    for (int r = RUNTIMES; r-- > 0;) /* in reverse, since the two may be one */
        if (clients_team_size[r])
            openblas.set_team_size[r](clients_team_size[r]);
    FH_LOCKED(FH_LOCK_BLAS);
    /* Any count but 1 is one that the client has set meanwhile. */
    if (--seated == 0 && openblas.process_threads && *openblas.process_threads == 1)
        *openblas.process_threads = clients_threads;
    fh_wake(FH_LOCK_BLAS);
}

fh_blas_outside fh_blas_enter(bool threaded)
{
    static const fh_admission to_a_free_seat = {sit_if_free, stand};
    fh_blas_outside outside = {threaded_here};
    sit(true);
    threaded_here = threaded;
    fh_parallel_admit(&to_a_free_seat);
    return outside;
}

void fh_blas_leave(fh_blas_outside outside)
{
    fh_parallel_admit(NULL);
    threaded_here = outside.threaded;
    stand();
}

bool fh_blas_threaded(void)
{
    return threaded_here;
}

/* The wait for a load has an end: OpenBLAS registers a fork handler, which before glibc 2.36 has to wait for
   this one. */
static void empty_seats(void)
{
    FH_LOCKED(FH_LOCK_BLAS);
    forking++;
    for (int64_t deadline = fh_deadline(2000); loading && fh_wait(FH_LOCK_BLAS, deadline);)
        continue;
    while (seated)
        fh_wait(FH_LOCK_BLAS, FH_NEVER);
}

static void reopen_in_parent(void)
{
    FH_LOCKED(FH_LOCK_BLAS);
    forking--;
    fh_wake(FH_LOCK_BLAS);
}

static void reopen_in_child(void)
{
    forking = 0;
    loading = false;
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(empty_seats, reopen_in_parent, reopen_in_child);
}
