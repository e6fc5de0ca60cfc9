/* The CPU time that a container may use. */
#pragma once

/* The tightest CPU quota, in whole CPUs rounded up, on the control groups in `membership` (as
   /proc/self/cgroup) and their ancestors under `root` (as /sys/fs/cgroup). INT_MAX if there is none. */
int fh_cgroup_cpus(const char *membership, const char *root);
