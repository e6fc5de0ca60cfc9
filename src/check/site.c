/* Call sites: capturing them cheaply, and turning them into names and lines when there is a finding. */
#include "base/macros.h"
#include "check/report.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The linker's marks around this library's code. */
extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char library_end[] __asm__("__etext") __attribute__((visibility("hidden")));

static bool is_ours(const void *frame)
{
    return (uintptr_t)frame >= (uintptr_t)library_start && (uintptr_t)frame < (uintptr_t)library_end;
}

static fh_site site_outside_library(int skipped)
{
    void *frames[32];
    int count = backtrace(frames, FH_COUNT(frames)), next = 0;
    while (next < count && !is_ours(frames[next])) /* a sanitizer's wrapper */
        next++;
    while (next < count && is_ours(frames[next]))
        next++;
    fh_site site = {0};
    for (int i = 0; i < FH_COUNT(site.frames) && next + skipped + i < count; i++)
        site.frames[i] = frames[next + skipped + i];
    return site;
}

fh_site fh_site_here(void)
{
    return site_outside_library(0);
}

fh_site fh_site_of_fault(void)
{
    fh_site site = site_outside_library(1); /* past the kernel's return path */
    if (site.frames[0])
        site.frames[0] = (char *)site.frames[0] + 1; /* now it reads like a return address */
    return site;
}

/* Runs binutils' addr2line. It prints "function at file:line", then a line for each caller that inlined it.
   Without the program, `text` stays empty. */
static void look_up(const char *file, uintptr_t offset, char *text, size_t room)
{
    int ends[2];
    *text = '\0';
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    char address[24];
    snprintf(address, sizeof address, "%#zx", (size_t)offset);
    char *command[] = {"addr2line", "-Cfips", "-e", (char *)file, address, NULL}, *environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    bool started = posix_spawnp(&child, command[0], &actions, NULL, command, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t used = 0;
    for (ssize_t got = 0; used < room - 1 && (got = read(ends[0], text + used, room - 1 - used)) > 0;)
        used += got;
    text[used] = '\0';
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
}

/* Prints one frame, and returns whether its callers are of any interest. */
static bool print_frame(const char *frame)
{
    Dl_info symbol;
    struct link_map *module = NULL;
    if (!dladdr1(frame - 1, &symbol, (void **)&module, RTLD_DL_LINKMAP))
        return false;
    char program[32], text[1024], *rest = NULL;
    snprintf(program, sizeof program, "/proc/%d/exe", getpid());
    uintptr_t offset = (uintptr_t)frame - 1 - module->l_addr;
    look_up(*module->l_name ? module->l_name : program, offset, text, sizeof text);
    if (!*text || *text == '?')
        snprintf(text, sizeof text, "%s", symbol.dli_sname ? symbol.dli_sname : "a function");

    bool outermost = false;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        static const char inlined[] = " (inlined by) ";
        line += strncmp(line, inlined, strlen(inlined)) == 0 ? strlen(inlined) : 0;
        char *place = strstr(line, " at ");
        int name_length = (int)(place ? (size_t)(place - line) : strlen(line));
        if (place && !strchr(place, '?'))
            fprintf(stderr, "      in %.*s, %.*s\n", name_length, line, (int)strcspn(place + 4, " "),
                    place + 4);
        else
            fprintf(stderr, "      in %.*s, %s+%#zx\n", name_length, line, basename(symbol.dli_fname),
                    (size_t)offset);
        outermost = name_length == 4 && strncmp(line, "main", 4) == 0;
    }
    return !outermost;
}

void fh_report_line(const fh_site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("  ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    for (int i = 0; site && i < FH_COUNT(site->frames) && site->frames[i] && print_frame(site->frames[i]);
         i++)
        ;
}
