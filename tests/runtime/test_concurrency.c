/* Many threads, and fork. */
#include "support.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 100, LARGE = 1 << 18 };

static aclrtStream shared_stream;
static aclrtEvent shared_event;
static float *shared_data;
static int shared_calls; /* needs no lock: host functions of one stream run one after another */

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void use_streams(int number)
{
    SUCCEEDS(aclrtSetDevice(0));
    aclrtEvent event = new_event();
    for (int round = 0; round < ROUNDS; round++) {
        aclrtStream own = new_stream();
        float *data = new_floats(16 + round, 0);
        SUCCEEDS(launch_cos(data, data, 16, own));
        SUCCEEDS(aclrtRecordEvent(event, own));
        SUCCEEDS(aclrtStreamWaitEvent(shared_stream, event));
        SUCCEEDS(launch_cos(data, data, 16, shared_stream));
        SUCCEEDS(launch_cos(shared_data, shared_data, 16, shared_stream));
        if (round % 10 == number)
            SUCCEEDS(aclrtLaunchHostFunc(shared_stream, count_call, &shared_calls));
        SUCCEEDS(round % 2 ? aclrtSynchronizeStream(shared_stream) : aclrtSynchronizeDevice());
        expect_floats(data, 16, cosf(1));
        SUCCEEDS(aclrtFree(data));
        SUCCEEDS(aclrtDestroyStream(own));
    }
    SUCCEEDS(aclrtDestroyEvent(event));
    SUCCEEDS(aclrtResetDevice(0));
}

TEST(eight_threads_share_a_stream_and_have_their_own)
{
    shared_stream = new_stream();
    shared_data = new_floats(16, 0);
    on_threads(THREADS, use_streams);
    SUCCEEDS(aclrtSynchronizeStream(shared_stream));
    assert_int_equal(shared_calls, THREADS * ROUNDS / 10);
    expect_floats(shared_data, 16, 0.7390851F); /* the fixed point of cos */
    SUCCEEDS(aclrtFree(shared_data));
    SUCCEEDS(aclrtDestroyStream(shared_stream));
}

static _Atomic(aclTensor *) passed;

static void pass_descriptors(int number)
{
    for (int round = 0; round < 20 * ROUNDS; round++) {
        aclTensor *received = atomic_exchange(&passed, new_vector(NULL, 1, ACL_INT8 + number % 2));
        aclDataType dtype = ACL_INT8;
        if (received)
            SUCCEEDS(aclGetDataType(received, &dtype));
        assert_in_range(dtype, ACL_INT8, ACL_INT32);
        SUCCEEDS(aclDestroyTensor(received));
    }
}

TEST(one_thread_may_destroy_what_another_made)
{
    on_threads(THREADS, pass_descriptors);
    SUCCEEDS(aclDestroyTensor(passed));
}

static void run_large_operator(void)
{
    float *data = new_floats(LARGE, 0);
    SUCCEEDS(launch_cos(data, data, LARGE, NULL));
    SUCCEEDS(aclrtSynchronizeStream(NULL));
    expect_floats(data, LARGE, 1);
    SUCCEEDS(aclrtFree(data));
}

TEST(a_child_runs_threaded_operators_after_its_parent)
{
    run_large_operator();
    expect_exit(in_child(run_large_operator, NULL), 0);
    run_large_operator();
}

/* The children below leave with _exit: their parent's other threads hold memory that would count as
   leaked. */

static void finish_inherited_work(void)
{
    SUCCEEDS(aclrtSynchronizeStream(shared_stream));
    expect_floats(shared_data, 16, 1);
    assert_int_equal(shared_calls, 0);
    SUCCEEDS(aclrtLaunchHostFunc(shared_stream, count_call, &shared_calls));
    SUCCEEDS(aclrtDestroyStream(shared_stream));
    _exit(shared_calls == 1 ? 0 : 1);
}

TEST(a_child_inherits_queued_work_but_not_host_functions)
{
    shared_stream = new_stream();
    shared_data = new_floats(16, 0);
    shared_calls = 0;
    gate closed;
    close_gate(&closed, shared_stream);
    SUCCEEDS(launch_cos(shared_data, shared_data, 16, shared_stream));
    SUCCEEDS(aclrtLaunchHostFunc(shared_stream, count_call, &shared_calls));
    const outcome *child = in_child(finish_inherited_work, NULL);
    open_gate(&closed);
    SUCCEEDS(aclrtDestroyStream(shared_stream));
    expect_exit(child, 0);
    expect_floats(shared_data, 16, 1);
    assert_int_equal(shared_calls, 1);
    SUCCEEDS(aclrtFree(shared_data));
}

static _Atomic bool forking;

static void run_small_operator(void)
{
    SUCCEEDS(launch_cos(shared_data, shared_data, 16, NULL));
    SUCCEEDS(aclrtRecordEvent(shared_event, NULL));
    SUCCEEDS(aclrtSynchronizeDevice());
}

/* Checking mode queues every task, so the fork may have caught another thread in the middle of one. */
static void run_small_operator_and_leave(void)
{
    if (aclrtSynchronizeDevice())
        assert_contains(aclGetRecentErrMsg(), "forked while a task was running");
    run_small_operator();
    _exit(0);
}

static void fork_or_launch(int number)
{
    SUCCEEDS(aclrtSetDevice(0));
    for (int round = 0; number == 0 && round < 10; round++)
        expect_exit(in_child(run_small_operator_and_leave, NULL), 0);
    if (number == 0)
        forking = false;
    while (forking)
        run_small_operator();
    SUCCEEDS(aclrtResetDevice(0));
}

TEST(a_child_works_whatever_other_threads_were_doing)
{
    if (SANITIZED && strcmp(getenv("FOOTHILL_CHECK") ?: "", "1") == 0)
        skip(); /* checking allocates at each launch, and the sanitizers' allocators do not survive such a
                   fork */
    shared_data = new_floats(16, 0);
    shared_event = new_event();
    forking = true;
    on_threads(3, fork_or_launch);
    SUCCEEDS(aclrtDestroyEvent(shared_event));
    SUCCEEDS(aclrtFree(shared_data));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_share_a_stream_and_have_their_own),
        cmocka_unit_test(one_thread_may_destroy_what_another_made),
        cmocka_unit_test(a_child_runs_threaded_operators_after_its_parent),
        cmocka_unit_test(a_child_inherits_queued_work_but_not_host_functions),
        cmocka_unit_test(a_child_works_whatever_other_threads_were_doing),
    };
    return cmocka_run_group_tests(tests, start_device, stop_device);
}
