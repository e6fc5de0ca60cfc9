#include "cpu/device/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

int64_t fh_cgroup_number(const char *folder, const char *name, int field)
{
    char path[PATH_MAX], line[64];
    FILE *file =
        snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    int64_t number = 0;
    char *next = fgets(line, sizeof line, file);
    for (int i = 0; next && i <= field; i++)
        number = strtoll(next, &next, 10);
    fclose(file);
    return number;
}

int64_t fh_cgroup_least(const char *membership, const char *root, const char *controller,
                        int64_t (*limit_of)(const char *folder))
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT64_MAX;
    int64_t least = INT64_MAX;
    /* Each line is "number:controllers:group"; version 2 has no controllers and version 1 a folder named for
       them. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *group = line, folder[PATH_MAX];
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !strstr(controllers, controller)))
            continue;
        group[strcspn(group, "\n")] = '\0';
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            *end = '\0';
            if (snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, group) < (int)sizeof folder) {
                int64_t limit = limit_of(folder);
                least = FH_MIN(least, limit);
            }
        }
    }
    fclose(file);
    return least;
}

static int64_t memory_of_group(const char *folder)
{
    int64_t limit = fh_cgroup_number(folder, "memory.max", 0);
    if (limit <= 0) /* version 1 */
        limit = fh_cgroup_number(folder, "memory.limit_in_bytes", 0);
    return limit > 0 ? limit : INT64_MAX;
}

int64_t fh_cgroup_memory(const char *membership, const char *root)
{
    return fh_cgroup_least(membership, root, "memory", memory_of_group);
}
