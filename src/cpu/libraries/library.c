#include "cpu/libraries/library.h"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#include "aclnn/opdev/op_errno.h"
#include "base/error.h"
#include "base/macros.h"
#include "cpu/device/run.h"

typedef struct library {
    const char *file, *package;
    void *handle;
    char failure[256];
} library;

static library openblas = {.file = "libopenblas.so.0", .package = "libopenblas0-openmp"};
static library lapacke = {.file = "liblapacke.so.3", .package = "liblapacke"};
static library kiss = {.file = "libkissfft-float.so.131", .package = "libkissfft-float131"};

fh_blas_functions fh_blas;
fh_kiss_functions fh_kiss;

static struct {
    aclDataType dtype;
    char prefix;
    fh_lapack_functions functions;
} lapack[] = {
    {ACL_FLOAT, 's', {0}}, {ACL_DOUBLE, 'd', {0}}, {ACL_COMPLEX64, 'c', {0}}, {ACL_COMPLEX128, 'z', {0}}};

static void *checked(library *from, void *found)
{
    if (!found)
        snprintf(from->failure, sizeof from->failure, "%s", dlerror());
    return found;
}

static void open_library(library *wanted)
{
    wanted->handle = checked(wanted, dlopen(wanted->file, RTLD_NOW | RTLD_LOCAL));
}

static void *find(library *from, const char *name)
{
    return *from->failure ? NULL : checked(from, dlsym(from->handle, name));
}

static aclError status_of(const library *wanted)
{
    if (*wanted->failure)
        return fh_fail(ACLNN_ERR_INNER, "this operator needs %s (on Debian and Ubuntu: apt install %s): %s",
                       wanted->file, wanted->package, wanted->failure);
    return ACL_SUCCESS;
}

static void load_openblas(void)
{
    enum { HAS_OWN_THREADS = 1 };
    open_library(&openblas);
#define FIND(name, result, parameters) fh_blas.name = find(&openblas, "cblas_" #name);
    FH_EACH_BLAS(FIND)
#undef FIND
    int (*threading)(void) = find(&openblas, "openblas_get_parallel");
    void (*set_threads)(int) = find(&openblas, "openblas_set_num_threads");
    if (threading && set_threads && threading() == HAS_OWN_THREADS)
        set_threads(fh_cpu_threads());
}

aclError fh_blas_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_openblas);
    return status_of(&openblas);
}

static void *find_routine(char prefix, const char *routine)
{
    char name[32];
    snprintf(name, sizeof name, "LAPACKE_%c%s_work", prefix, routine);
    return find(&lapacke, name);
}

static void load_lapacke(void)
{
    open_library(&lapacke);
    for (int i = 0; i < FH_COUNT(lapack); i++) {
        char prefix = lapack[i].prefix;
        lapack[i].functions = (fh_lapack_functions){
            .potrf = find_routine(prefix, "potrf"),
            .getrf = find_routine(prefix, "getrf"),
            .getri = find_routine(prefix, "getri"),
            .geqrf = find_routine(prefix, "geqrf"),
            .orgqr = find_routine(prefix, prefix == 'c' || prefix == 'z' ? "ungqr" : "orgqr"),
            .gesdd = find_routine(prefix, "gesdd"),
        };
    }
}

aclError fh_lapack_load(aclDataType dtype, const fh_lapack_functions **functions)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    FH_TRY(fh_blas_load());
    pthread_once(&once, load_lapacke);
    for (int i = 0; i < FH_COUNT(lapack); i++)
        if (lapack[i].dtype == dtype)
            *functions = &lapack[i].functions;
    return status_of(&lapacke);
}

static void load_kiss(void)
{
    open_library(&kiss);
    fh_kiss = (fh_kiss_functions){
        .fft_alloc = find(&kiss, "kiss_fft_alloc"),
        .fftr_alloc = find(&kiss, "kiss_fftr_alloc"),
        .fft = find(&kiss, "kiss_fft"),
        .fftr = find(&kiss, "kiss_fftr"),
        .fft_next_fast_size = find(&kiss, "kiss_fft_next_fast_size"),
    };
}

aclError fh_kiss_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_kiss);
    return status_of(&kiss);
}

/* OpenBLAS asks for the calling thread's OpenMP team size. Its threads wait for each other, so it hangs
   unless it gets them all. */
fh_blas_outside fh_blas_enter(bool threaded)
{
    fh_blas_outside outside = {omp_get_max_threads(), omp_get_dynamic()};
    bool may_start_team = threaded && omp_get_active_level() < omp_get_max_active_levels();
    omp_set_dynamic(false);
    omp_set_num_threads(may_start_team ? FH_MIN(fh_cpu_threads(), omp_get_thread_limit()) : 1);
    return outside;
}

void fh_blas_leave(fh_blas_outside outside)
{
    omp_set_num_threads(outside.threads);
    omp_set_dynamic(outside.dynamic);
}
