/* Limits on memory, read from the control groups that the folder `cgroup` imitates. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "../quota/membership.h"
#include "cpu/device/cgroup.h"

static int64_t memory_as_member_of(const char *groups)
{
    return fh_cgroup_memory(membership_of(groups), "cgroup");
}

static void the_tightest_limit_counts_in_either_version(void **state)
{
    (void)state;
    assert_int_equal(memory_as_member_of("0::/pod/free\n"), 4000);
    assert_int_equal(memory_as_member_of("0::/pod/tight\n"), 2000);
    assert_int_equal(memory_as_member_of("5:memory:/job/task\n4:cpu,cpuacct:/other\n0::/\n"), 3000);
    assert_int_equal(memory_as_member_of("5:memory:/\n4:cpu:/job\n0::/\n"), INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_tightest_limit_counts_in_either_version)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
