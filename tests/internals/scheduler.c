#include "runtime/schedule/scheduler.h"

#include <semaphore.h>

#include "acl/acl.h"
#include "internals.h"

static sem_t gate;

static void wait_at_gate(void *unused)
{
    (void)unused;
    sem_wait(&gate);
}

TEST(a_device_neither_waits_nor_fails_for_another)
{
    sem_init(&gate, 0, 0);
    fh_queue *queue = NULL;
    SUCCEEDS(fh_queue_create(1, 1000, &queue));
    SUCCEEDS(fh_queue_submit(queue, &(fh_task){FH_TASK_HOST, "gate", .host = {.function = wait_at_gate}}));
    /* It fails, since no thread has subscribed. */
    SUCCEEDS(fh_queue_submit(queue, &(fh_task){FH_TASK_HOST, "callback", .host = {.on_subscriber = true}}));
    char byte = 0;
    SUCCEEDS(
        fh_queue_submit(queue, &(fh_task){FH_TASK_FILL, "fill", .transfer = {&byte, NULL, 1, 1, 1, 0, 7}}));
    SUCCEEDS(fh_device_wait(0, 0));
    assert_int_equal(fh_device_wait(1, 0), FH_NOT_READY);

    sem_post(&gate);
    fh_queues_drain(&byte, 1);
    assert_int_equal(byte, 7);
    SUCCEEDS(fh_device_wait(0, -1));
    assert_int_equal(fh_device_wait(1, -1), ACL_ERROR_RT_STREAM_NO_CB_REG);
    SUCCEEDS(fh_device_wait(1, -1));
    fh_queue_destroy(queue);
}

static void *allocate(size_t size)
{
    void *address = NULL;
    SUCCEEDS(aclrtMalloc(&address, size, ACL_MEM_MALLOC_HUGE_FIRST));
    return address;
}

TEST(a_stuck_stream_keeps_only_the_memory_that_it_could_know)
{
    enum { SIZE = 5000 };
    sem_init(&gate, 0, 0);
    void *known = allocate(SIZE);
    SUCCEEDS(aclrtLaunchHostFunc(NULL, wait_at_gate, NULL));
    SUCCEEDS(aclrtMemsetAsync(known, SIZE, 1, SIZE, NULL));
    SUCCEEDS(aclrtFree(known));
    void *later = allocate(SIZE);
    assert_ptr_not_equal(later, known);
    SUCCEEDS(aclrtFree(later));
    assert_ptr_equal(allocate(SIZE), later);

    sem_post(&gate);
    SUCCEEDS(aclrtSynchronizeStream(NULL));
    assert_ptr_equal(allocate(SIZE), known);
}
