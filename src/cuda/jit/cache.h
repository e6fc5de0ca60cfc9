/* Compiled code on disk, in $XDG_CACHE_HOME/foothill/cuda. It is used only if nobody else can write there.
   Failures cost only time, so there are none to report. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct fh_cuda_code {
    char *bytes; /* from malloc */
    size_t size;
} fh_cuda_code;

/* No bytes if the entry is missing or damaged. */
fh_cuda_code fh_cuda_cache_read(const char *key);
void fh_cuda_cache_write(const char *key, fh_cuda_code code);

/* Continues a hash over more bytes. */
uint64_t fh_cuda_hash(uint64_t hash, const void *bytes, size_t size);
