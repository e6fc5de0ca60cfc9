/* A stand-in for /proc/self/cgroup. Include it after cmocka. */
#pragma once

#include <stdio.h>

/* The path of a file that holds that text, until the next call. */
static inline const char *membership_of(const char *groups)
{
    static FILE *file;
    static char path[32];
    if (file)
        fclose(file);
    file = tmpfile();
    assert_non_null(file);
    fputs(groups, file);
    fflush(file);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    return path;
}
