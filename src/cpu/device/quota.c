#include "cpu/device/quota.h"

#include <limits.h>

#include "base/macros.h"
#include "cpu/device/cgroup.h"

static int64_t cpus_of_group(const char *folder)
{
    int64_t quota = fh_cgroup_number(folder, "cpu.max", 0), period = fh_cgroup_number(folder, "cpu.max", 1);
    if (quota <= 0) { /* version 1 */
        quota = fh_cgroup_number(folder, "cpu.cfs_quota_us", 0);
        period = fh_cgroup_number(folder, "cpu.cfs_period_us", 0);
    }
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

int fh_cgroup_cpus(const char *membership, const char *root)
{
    int64_t cpus = fh_cgroup_least(membership, root, "cpu", cpus_of_group);
    return (int)FH_MIN(cpus, INT_MAX);
}
