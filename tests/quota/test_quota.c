/* CPU quotas, read from the control groups that the folder `cgroup` imitates. */
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "cpu/device/quota.h"
#include "membership.h"

static int cpus_as_member_of(const char *groups)
{
    return fh_cgroup_cpus(membership_of(groups), "cgroup");
}

static void the_tightest_quota_counts_and_is_rounded_up(void **state)
{
    (void)state;
    assert_int_equal(cpus_as_member_of("0::/pod\n"), 4);
    assert_int_equal(cpus_as_member_of("0::/pod/free\n"), 4);
    assert_int_equal(cpus_as_member_of("0::/pod/tight\n"), 2);
    assert_int_equal(cpus_as_member_of("5:memory:/other\n4:cpu,cpuacct:/job\n"), 3);
}

static void no_quota_means_no_limit(void **state)
{
    (void)state;
    assert_int_equal(cpus_as_member_of("0::/\n"), INT_MAX);
    assert_int_equal(cpus_as_member_of("0::/missing\n"), INT_MAX);
    assert_int_equal(cpus_as_member_of("4:cpu,cpuacct:/free\n"), INT_MAX);
    assert_int_equal(cpus_as_member_of("nonsense"), INT_MAX);
    assert_int_equal(fh_cgroup_cpus("missing", "cgroup"), INT_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_counts_and_is_rounded_up),
        cmocka_unit_test(no_quota_means_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
