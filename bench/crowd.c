/* Several clients at once: each host thread of each process has a stream, and calls one operator on f32
   matrices. Prints the seconds from when all are ready until all are done.

   usage: crowd Cos|Add|Mm SIDE PROCESSES THREADS CALLS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cos.h"
#include "aclnnop/aclnn_mm.h"
#include "clock.h"

enum { MOST_CLIENTS = 64, WARMING_CALLS = 3 };

static const char *name;
static int64_t side;
static long calls;

/* In memory that the processes share. */
typedef struct span {
    double start, end;
} span;
static struct {
    pthread_barrier_t ready;
    span spans[MOST_CLIENTS];
} * crowd;

static void check(aclError status)
{
    if (status) {
        fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
        exit(2);
    }
}

static aclTensor *matrix(void)
{
    void *data = NULL;
    size_t size = side * side * sizeof(float);
    check(aclrtMalloc(&data, size, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemset(data, size, 0x3f, size));
    int64_t shape[] = {side, side};
    return aclCreateTensor(shape, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 2, data);
}

static void call(const aclTensor *x, const aclTensor *y, const aclScalar *one, aclTensor *out,
                 aclrtStream stream)
{
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    if (strcmp(name, "Cos") == 0) {
        check(aclnnCosGetWorkspaceSize(x, out, &size, &executor));
        check(aclnnCos(NULL, 0, executor, stream));
    } else if (strcmp(name, "Add") == 0) {
        check(aclnnAddGetWorkspaceSize(x, y, one, out, &size, &executor));
        check(aclnnAdd(NULL, 0, executor, stream));
    } else {
        check(aclnnMmGetWorkspaceSize(x, y, out, 0, &size, &executor));
        check(aclnnMm(NULL, 0, executor, stream));
    }
    check(aclrtSynchronizeStream(stream));
}

static void *be_client(void *its_span)
{
    aclrtStream stream = NULL;
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));
    aclTensor *x = matrix(), *y = matrix(), *out = matrix();
    aclScalar *one = aclCreateScalar(&(float){1}, ACL_FLOAT);
    for (int i = 0; i < WARMING_CALLS; i++)
        call(x, y, one, out, stream);
    pthread_barrier_wait(&crowd->ready);
    double start = now();
    for (long i = 0; i < calls; i++)
        call(x, y, one, out, stream);
    *(span *)its_span = (span){start, now()};
    return NULL;
}

static void be_process(span *spans, long threads)
{
    pthread_t clients[MOST_CLIENTS];
    alarm(60); /* or it would wait for ever for a process that has failed */
    check(aclInit(NULL));
    for (long t = 0; t < threads; t++)
        if (pthread_create(&clients[t], NULL, be_client, &spans[t]))
            exit(2);
    for (long t = 0; t < threads; t++)
        pthread_join(clients[t], NULL);
    exit(0);
}

int main(int count, char **arguments)
{
    if (count != 6)
        return 2;
    name = arguments[1];
    side = strtol(arguments[2], NULL, 10);
    long processes = strtol(arguments[3], NULL, 10), threads = strtol(arguments[4], NULL, 10);
    calls = strtol(arguments[5], NULL, 10);
    crowd = mmap(NULL, sizeof *crowd, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (crowd == MAP_FAILED || processes < 1 || threads < 1 || processes * threads > MOST_CLIENTS)
        return 2;
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&crowd->ready, &shared, processes * threads);
    for (long p = 0; p < processes; p++)
        if (fork() == 0)
            be_process(crowd->spans + p * threads, threads);
    int failed = 0;
    for (long p = 0; p < processes; p++) {
        int status = 0;
        failed |= wait(&status) < 0 || status;
    }
    span all = crowd->spans[0];
    for (const span *s = crowd->spans; s < crowd->spans + processes * threads; s++)
        all = (span){s->start < all.start ? s->start : all.start, s->end > all.end ? s->end : all.end};
    printf("%.9f\n", all.end - all.start);
    return failed;
}
