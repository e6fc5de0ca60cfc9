/* An entry is named by the hash of its key. It holds the key, the code, then the hash of the code. Its
   time of modification is that of its latest use. */
#include "cuda/jit/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/log.h"

enum { MOST_BYTES = 256 << 20, TRIMMED_BYTES = MOST_BYTES / 4 * 3, BYTES_BETWEEN_TRIMS = MOST_BYTES / 32 };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

uint64_t fh_cuda_hash(uint64_t hash, const void *bytes, size_t size)
{
    uint64_t word = 0;
    size_t done = 0;
    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, (const char *)bytes + done, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    memcpy(&word, (const char *)bytes + done, size - done);
    return mix(mix(hash, word), size);
}

/* Creates what is missing of the path. Entries are reached through the descriptor, so the folder that was
   checked is the one that is used. */
static int open_folder(void)
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    bool has_base = base && *base == '/';
    char path[PATH_MAX];
    if ((!has_base && !(home && *home == '/')) ||
        snprintf(path, sizeof path, has_base ? "%s/foothill/cuda/" : "%s/.cache/foothill/cuda/",
                 has_base ? base : home) >= PATH_MAX)
        return -1;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat about;
    if (folder >= 0 && fstat(folder, &about) == 0 && about.st_uid == geteuid() &&
        !(about.st_mode & (S_IWGRP | S_IWOTH)))
        return folder;
    fh_log(FH_LOG_WARNING, "kernels are not cached: %s must be a folder that only this user can write", path);
    if (folder >= 0)
        close(folder);
    return -1;
}

typedef struct file_name {
    char text[48];
} file_name;

static file_name name_of(const char *key)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, fh_cuda_hash(0, key, strlen(key)));
    return name;
}

static fh_cuda_code read_entry(int file, const char *key)
{
    uint64_t hash = 0;
    size_t key_size = strlen(key) + 1;
    struct stat about;
    if (fstat(file, &about) != 0 || (size_t)about.st_size <= key_size + sizeof hash)
        return (fh_cuda_code){0};
    size_t size = about.st_size - key_size - sizeof hash;
    char *bytes = malloc(size + key_size);
    if (bytes &&
        readv(file, (struct iovec[]){{bytes + size, key_size}, {bytes, size}, {&hash, sizeof hash}}, 3) ==
            about.st_size &&
        memcmp(bytes + size, key, key_size) == 0 && hash == fh_cuda_hash(0, bytes, size))
        return (fh_cuda_code){bytes, size};
    free(bytes);
    return (fh_cuda_code){0};
}

fh_cuda_code fh_cuda_cache_read(const char *key)
{
    fh_cuda_code code = {0};
    int folder = open_folder();
    if (folder < 0)
        return code;
    int file = openat(folder, name_of(key).text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file >= 0) {
        code = read_entry(file, key);
        futimens(file, NULL);
        close(file);
    }
    close(folder);
    return code;
}

typedef struct listed {
    file_name name;
    int64_t used, size;
} listed;

static int latest_first(const void *a, const void *b)
{
    int64_t first = ((const listed *)a)->used, second = ((const listed *)b)->used;
    return (first < second) - (first > second);
}

/* An entry, or what a writer that died has left of one. */
static int is_ours(const struct dirent *file)
{
    return !fnmatch("+([0-9a-f])?(.+([0-9a-f]))", file->d_name, FNM_EXTMATCH) &&
           strcspn(file->d_name, ".") == 16 && strlen(file->d_name) < sizeof(file_name);
}

/* If the folder is over its limit, removes the entries that have been unused for longest. */
static void trim(int folder)
{
    struct dirent **files = NULL;
    int count = scandirat(folder, ".", &files, is_ours, NULL);
    listed *entries = count > 0 ? calloc(count, sizeof *entries) : NULL;
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        struct stat about;
        if (entries && fstatat(folder, files[i]->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0) {
            memcpy(entries[i].name.text, files[i]->d_name, strlen(files[i]->d_name) + 1);
            entries[i].used = about.st_mtime;
            total += entries[i].size = about.st_size;
        }
        free(files[i]);
    }
    free(files);
    if (total > MOST_BYTES) {
        qsort(entries, count, sizeof *entries, latest_first);
        for (; total > TRIMMED_BYTES; total -= entries[count].size)
            unlinkat(folder, entries[--count].name.text, 0);
    }
    free(entries);
}

/* Listing the folder takes about as long as a compilation, so only the first write and a few more do it. */
static bool is_time_to_trim(size_t size)
{
    static _Atomic size_t written;
    size_t before = atomic_fetch_add(&written, size);
    return !before || before / BYTES_BETWEEN_TRIMS != (before + size) / BYTES_BETWEEN_TRIMS;
}

void fh_cuda_cache_write(const char *key, fh_cuda_code code)
{
    int folder = open_folder();
    if (folder < 0)
        return;
    if (is_time_to_trim(strlen(key) + code.size))
        trim(folder);
    file_name name = name_of(key), partial;
    snprintf(partial.text, sizeof partial.text, "%.16s.%08x", name.text, (unsigned)gettid());
    int file = openat(folder, partial.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW,
                      S_IRUSR | S_IWUSR);
    if (file >= 0) {
        uint64_t hash = fh_cuda_hash(0, code.bytes, code.size);
        size_t key_size = strlen(key) + 1;
        const struct iovec parts[] = {{(char *)key, key_size}, {code.bytes, code.size}, {&hash, sizeof hash}};
        bool whole = (size_t)writev(file, parts, 3) == key_size + code.size + sizeof hash;
        if (close(file) != 0 || !whole || renameat(folder, partial.text, folder, name.text) != 0)
            unlinkat(folder, partial.text, 0);
    }
    close(folder);
}
