/* The limits of a container. `membership` is a file like /proc/self/cgroup, and `root` a folder like
   /sys/fs/cgroup. Both versions of control groups are understood. */
#pragma once

#include <stdint.h>

/* The number at position `field` in a file's first line; 0 if there is none, as for "max". */
int64_t fh_cgroup_number(const char *folder, const char *name, int field);

/* The least `limit_of` the folders of the process's groups and their ancestors, for one controller.
   INT64_MAX stands for no limit. */
int64_t fh_cgroup_least(const char *membership, const char *root, const char *controller,
                        int64_t (*limit_of)(const char *folder));

/* That limit for memory, in bytes. */
int64_t fh_cgroup_memory(const char *membership, const char *root);
