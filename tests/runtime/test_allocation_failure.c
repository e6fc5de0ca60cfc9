/* Fails each of the library's allocations in turn, in a fresh process each time. The call must fail with a
   message or succeed, a retry must succeed, and in the end no more may be allocated than without the
   failure. */
#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <search.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "aclnnop/aclnn_cat.h"

/* This program's allocator: the C library's, or a sanitizer's, behind a countdown. It is called before any
   sanitizer has started. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))
#define NEXT(name, fallback)                                                      \
    extern __typeof__(name) __interceptor_##name __attribute__((weak)), fallback; \
    __typeof__(name) *next = __interceptor_##name ? __interceptor_##name : fallback

static void *library;
static _Atomic int countdown;
static _Atomic(void *) live[1024];

/* tsearch allocates on the library's behalf. */
static UNINSTRUMENTED bool is_watched(const void *caller)
{
    Dl_info place;
    return library && dladdr(caller, &place) &&
           (place.dli_fbase == library || place.dli_saddr == (void *)tsearch);
}

static UNINSTRUMENTED bool must_fail(bool watched)
{
    if (!watched || --countdown != 0)
        return false;
    errno = ENOMEM;
    return true;
}

static UNINSTRUMENTED void *replace(void *old, void *new)
{
    for (size_t i = 0; library && old != new &&i < COUNT(live); i++)
        if (live[i] == old && atomic_compare_exchange_strong(&live[i], &(void *){old}, new))
            break;
    return new;
}

#define ALLOCATE(...)                                            \
    bool watched = is_watched(__builtin_return_address(0));      \
    void *block = must_fail(watched) ? NULL : next(__VA_ARGS__); \
    return watched ? replace(NULL, block) : block

UNINSTRUMENTED void *malloc(size_t size)
{
    NEXT(malloc, __libc_malloc);
    ALLOCATE(size);
}

UNINSTRUMENTED void *calloc(size_t nmemb, size_t size)
{
    NEXT(calloc, __libc_calloc);
    ALLOCATE(nmemb, size);
}

UNINSTRUMENTED void *aligned_alloc(size_t alignment, size_t size)
{
    NEXT(aligned_alloc, __libc_memalign);
    ALLOCATE(alignment, size);
}

static UNINSTRUMENTED void *resize(bool watched, void *old, size_t size)
{
    NEXT(realloc, __libc_realloc);
    if (must_fail(watched))
        return NULL;
    replace(old, NULL);
    return watched ? replace(NULL, next(old, size)) : next(old, size);
}

UNINSTRUMENTED void *realloc(void *ptr, size_t size)
{
    return resize(is_watched(__builtin_return_address(0)), ptr, size);
}

UNINSTRUMENTED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return resize(is_watched(__builtin_return_address(0)), ptr, nmemb * size);
}

UNINSTRUMENTED void free(void *ptr)
{
    NEXT(free, __libc_free);
    replace(ptr, NULL);
    next(ptr);
}

UNINSTRUMENTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    NEXT(mmap, mmap64);
    return must_fail(is_watched(__builtin_return_address(0))) ? MAP_FAILED
                                                              : next(addr, len, prot, flags, fd, offset);
}

/* The scenario. */

#define RETRYING(call)                                           \
    do {                                                         \
        if (call) {                                              \
            assert_true(countdown <= 0 && aclGetRecentErrMsg()); \
            SUCCEEDS(call);                                      \
        }                                                        \
    } while (0)

enum { PARTS = 12, MIB = 1 << 20 };

static aclrtStream stream;

static void do_nothing(void *unused)
{
    (void)unused;
}

/* Enough tensors that the executor's operands and its plan both outgrow their room. */
static aclError concatenate(float *parts, float *whole)
{
    const aclTensor *members[PARTS];
    for (int i = 0; i < PARTS; i++)
        RETRYING(!(members[i] = new_vector(parts + i, 1, ACL_FLOAT)));
    aclTensorList *list = NULL;
    aclTensor *out = NULL;
    RETRYING(!(list = aclCreateTensorList(members, PARTS)));
    RETRYING(!(out = new_vector(whole, PARTS, ACL_FLOAT)));
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    aclError status = aclnnCatGetWorkspaceSize(list, 0, out, &size, &executor);
    status = status ? status : aclnnCat(NULL, size, executor, stream);
    SUCCEEDS(aclDestroyTensorList(list));
    SUCCEEDS(aclDestroyTensor(out));
    return status;
}

static aclError compute(float *parts, float *whole)
{
    aclError status = aclrtMemsetAsync(parts, MIB, 0, 4 * PARTS, stream);
    status = status ? status : aclrtLaunchHostFunc(stream, do_nothing, NULL);
    status = status ? status : concatenate(parts, whole);
    return status ? status : launch_cos(whole, whole, PARTS, stream);
}

/* A failure may come from a launch or from the synchronise, and either way the whole is done again. */
static aclError finished(aclError launched)
{
    aclError waited = aclrtSynchronizeStream(stream);
    return launched ? launched : waited;
}

static aclError capture(float *parts, float *whole, aclmdlRI *graph)
{
    aclError status = aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
    if (status)
        return status;
    status = compute(parts, whole);
    aclError ended = aclmdlRICaptureEnd(stream, graph);
    if (status && !ended)
        SUCCEEDS(aclmdlRIDestroy(*graph));
    return status ? status : ended;
}

static void use_operators(void)
{
    float *parts = NULL, *whole = NULL;
    RETRYING(aclrtMalloc((void **)&parts, 4 * MIB, 0));
    RETRYING(aclrtMalloc((void **)&whole, 4 * PARTS, 0));
    RETRYING(finished(compute(parts, whole)));
    expect_floats(whole, PARTS, 1);
    aclmdlRI graph = NULL;
    RETRYING(capture(parts, whole, &graph));
    SUCCEEDS(aclrtMemset(whole, 4, 0, 4));
    RETRYING(finished(aclmdlRIExecuteAsync(graph, stream)));
    expect_floats(whole, PARTS, 1);
    if (strcmp(getenv("FOOTHILL_CHECK") ?: "", "1") != 0)
        RETRYING(launch_cos(whole, whole + 1, PARTS - 1, stream)); /* the overlap takes staging memory */
    SUCCEEDS(aclmdlRIDestroy(graph));
    SUCCEEDS(aclrtFree(parts));
    SUCCEEDS(aclrtFree(whole));
}

static void use_the_rest(void)
{
    aclrtEvent event = NULL;
    RETRYING(aclrtCreateEvent(&event));
    RETRYING(aclrtRecordEvent(event, stream));
    RETRYING(aclrtStreamWaitEvent(NULL, event));
    SUCCEEDS(aclrtDestroyEvent(event));
    RETRYING(aclrtSubscribeReport(pthread_self(), stream));
    RETRYING(finished(aclrtLaunchCallback(do_nothing, NULL, ACL_CALLBACK_NO_BLOCK, stream)));
    SUCCEEDS(aclrtProcessReport(-1));

    aclIntArray *array = NULL;
    RETRYING(!(array = aclCreateIntArray((int64_t[64]){0}, 64)));
    SUCCEEDS(aclDestroyIntArray(array));
    void *pinned = NULL, *reserved = NULL;
    RETRYING(aclrtMallocHost(&pinned, 64));
    SUCCEEDS(aclrtFreeHost(pinned));
    aclrtDrvMemHandle physical = NULL;
    RETRYING(aclrtReserveMemAddress(&reserved, 2 * MIB, 0, NULL, 0));
    RETRYING(aclrtMallocPhysical(&physical, 2 * MIB, &(aclrtPhysicalMemProp){.location.type = 1}, 0));
    RETRYING(aclrtMapMem(reserved, 2 * MIB, 0, physical, 0));
    RETRYING(aclrtUnmapMem(reserved));
    SUCCEEDS(aclrtFreePhysical(physical));
    SUCCEEDS(aclrtReleaseMemAddress(reserved));
}

static size_t count_live(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT(live); i++)
        count += live[i] != NULL;
    return count;
}

/* Shared with the children. */
static struct {
    int failing;
    size_t live_at_end;
    bool reached;
} * trial;

static void run_trial(void)
{
    Dl_info place;
    dladdr(dlsym(RTLD_NEXT, "aclInit"), &place);
    library = place.dli_fbase;
    countdown = trial->failing;
    aclrtContext context = NULL;
    SUCCEEDS(aclInit(NULL));
    RETRYING(aclrtCreateContext(&context, 0));
    RETRYING(aclrtCreateStream(&stream));
    use_operators();
    use_the_rest();
    trial->reached = countdown <= 0;
    countdown = 0;
    assert_int_not_equal(aclrtFree(NULL), 0); /* so that every trial has a buffer for error text */
    SUCCEEDS(aclrtDestroyContext(context));
    SUCCEEDS(aclFinalize());

    /* The stream's worker frees it, in its own time. */
    for (int waited = 0; waited < (trial->failing ? 25000 : 1000) && count_live() > trial->live_at_end;
         waited++)
        usleep(200);
    if (!trial->failing)
        trial->live_at_end = count_live();
    assert_in_range(count_live(), 0, trial->live_at_end);
    _exit(0);
}

TEST(every_allocation_may_fail)
{
    trial = mmap(NULL, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int unreached = 0;
    do {
        const outcome *ended = in_child(run_trial, NULL);
        if (ended->status || strstr(ended->output, "finding"))
            fail_msg("with allocation %d failing, status %d:\n%s", trial->failing, ended->status,
                     ended->output);
        trial->failing++;
        unreached += !trial->reached;
    } while (unreached < 5); /* the number of allocations varies a little with the timing of the worker */
    assert_true(trial->failing > 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
