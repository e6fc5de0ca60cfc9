/* Chooses the instruction set and the thread count, once. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/macros.h"
#include "base/setting.h"
#include "cpu/device/isa.h"
#include "cpu/device/parallel.h"
#include "cpu/device/quota.h"
#include "cpu/device/run.h"
#include "foothill.h"

#define CAN_RUN_portable true
#define CAN_RUN_neon true
#define CAN_RUN_avx2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define CAN_RUN_lanes16 CAN_RUN_avx2
#define CAN_RUN_avx512                                                          \
    (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && \
     __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))

#define NAME(isa, unused) #isa,
#define CAN_RUN(isa, unused) CAN_RUN_##isa,
static const char *const isa_names[] = {FH_EACH_ISA(NAME, )};

int fh_cpu_isa;
static int threads;
static char runnable[64];
static enum { UNREAD, GOOD, BAD_ISA, BAD_THREADS } _Atomic state;

static bool choose_isa(void)
{
    const bool can_run[] = {FH_EACH_ISA(CAN_RUN, )};
    fh_setting setting = fh_setting_of("FOOTHILL_ISA");
    const char *wanted = setting.text;
    bool found = false;
    char *end = runnable;
    for (int i = 0; i < FH_COUNT(isa_names); i++) {
        if (!can_run[i])
            continue;
        end = stpcpy(stpcpy(end, end == runnable ? "" : ", "), isa_names[i]);
        if (!*wanted || strcasecmp(wanted, isa_names[i]) == 0) {
            fh_cpu_isa = i;
            found = true;
        }
    }
    return found;
}

static long usable_cpus(void)
{
    cpu_set_t allowed[8]; /* the kernel refuses a set that is smaller than its own */
    long cpus = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
    int quota = fh_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    return FH_MAX(FH_MIN(cpus, quota), 1);
}

/* OMP_NUM_THREADS is a list, whose first number counts. It is not ours to refuse, so a bad one is ignored. */
static long default_threads(void)
{
    fh_setting setting = fh_setting_of("OMP_NUM_THREADS");
    char *end;
    long count = strtol(setting.text, &end, 10);
    end += strspn(end, " \t");
    return count >= 1 && (!*end || *end == ',') ? count : usable_cpus();
}

static bool choose_threads(void)
{
    fh_setting setting = fh_setting_of("FOOTHILL_THREADS");
    const char *wanted = setting.text;
    if (!*wanted) {
        long count = default_threads();
        threads = (int)FH_MIN(count, FH_MOST_THREADS);
        return true;
    }
    char *end;
    long count = strtol(wanted, &end, 10);
    threads = (int)count;
    return !*end && count >= 1 && count <= FH_MOST_THREADS;
}

static void read_settings(void)
{
    state = !choose_isa() ? BAD_ISA : !choose_threads() ? BAD_THREADS : GOOD;
}

aclError fh_cpu_configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (state == GOOD)
        return ACL_SUCCESS;
    pthread_once(&once, read_settings);
    if (state == BAD_ISA)
        return fh_fail(ACL_ERROR_INVALID_PARAM, "FOOTHILL_ISA is \"%s\"; this machine can run: %s",
                       fh_setting_of("FOOTHILL_ISA").text, runnable);
    if (state == BAD_THREADS)
        return fh_fail(ACL_ERROR_INVALID_PARAM,
                       "FOOTHILL_THREADS is \"%s\"; it must be a whole number from 1 to %d",
                       fh_setting_of("FOOTHILL_THREADS").text, FH_MOST_THREADS);
    return ACL_SUCCESS;
}

const char *foothillGetInstructionSet(void)
{
    return fh_cpu_configure() == ACL_SUCCESS ? isa_names[fh_cpu_isa] : NULL;
}

int fh_cpu_threads(void)
{
    return fh_cpu_configure() == ACL_SUCCESS ? threads : 0;
}

int foothillGetThreadCount(void)
{
    return fh_cpu_threads();
}
