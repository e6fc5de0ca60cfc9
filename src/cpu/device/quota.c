#include "cpu/device/quota.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

/* The number at position `field` in a file's first line; 0 if there is none, as for "max". */
static long long read_number(const char *folder, const char *name, int field)
{
    char path[PATH_MAX], line[64];
    FILE *file =
        snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    long long number = 0;
    char *next = fgets(line, sizeof line, file);
    for (int i = 0; next && i <= field; i++)
        number = strtoll(next, &next, 10);
    fclose(file);
    return number;
}

static int cpus_of_group(const char *folder)
{
    long long quota = read_number(folder, "cpu.max", 0), period = read_number(folder, "cpu.max", 1);
    if (quota <= 0) { /* version 1 */
        quota = read_number(folder, "cpu.cfs_quota_us", 0);
        period = read_number(folder, "cpu.cfs_period_us", 0);
    }
    return quota > 0 && period > 0 ? (int)FH_MIN((quota - 1) / period + 1, INT_MAX) : INT_MAX;
}

int fh_cgroup_cpus(const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT_MAX;
    int cpus = INT_MAX;
    /* Each line is "number:controllers:group"; version 2 has no controllers and version 1 a folder named for
       them. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *group = line, folder[PATH_MAX];
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !strstr(controllers, "cpu")))
            continue;
        group[strcspn(group, "\n")] = '\0';
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            *end = '\0';
            if (snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, group) < (int)sizeof folder) {
                int limit = cpus_of_group(folder);
                cpus = FH_MIN(cpus, limit);
            }
        }
    }
    fclose(file);
    return cpus;
}
