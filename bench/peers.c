/* Times the peers that are called from C: vector math libraries, and the limits of memory. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "clock.h"

#ifdef __x86_64__
#include <immintrin.h>
#define TARGET(features) __attribute__((target(features)))
#else
#define TARGET(features)
#endif

/* A function over arrays, in MKL's form. `y` is NULL if it has one argument. */
double time_array_function(void *function, int count, const void *x, const void *y, void *out, long repeats)
{
    void (*unary)(int, const void *, void *) = function;
    void (*binary)(int, const void *, const void *, void *) = function;
    return y ? SECONDS(repeats, binary(count, x, y, out)) : SECONDS(repeats, unary(count, x, out));
}

/* A function of one or two registers. Registers of f32 and f64 are passed alike. */
#define REGISTER_FUNCTION(bytes, features)                                                               \
    typedef float register##bytes __attribute__((vector_size(bytes)));                                   \
    TARGET(features)                                                                                     \
    double time_register_function_##bytes(register##bytes (*function)(register##bytes, register##bytes), \
                                          int count, const register##bytes *x, const register##bytes *y, \
                                          register##bytes *out, long repeats)                            \
    {                                                                                                    \
        register##bytes (*unary)(register##bytes) = (void *)function;                                    \
        if (y)                                                                                           \
            return SECONDS(repeats, for (int i = 0; i < count; i++) out[i] = function(x[i], y[i]));      \
        return SECONDS(repeats, for (int i = 0; i < count; i++) out[i] = unary(x[i]));                   \
    }
REGISTER_FUNCTION(16, "sse2")
REGISTER_FUNCTION(32, "avx2")
REGISTER_FUNCTION(64, "avx512f")

typedef uint64_t block_job(char *a, const char *b, size_t bytes);

static uint64_t copy_block(char *a, const char *b, size_t bytes)
{
    return memcpy(a, b, bytes) != NULL;
}

/* Past the cache, where the processor offers that. `a` is aligned. */
static uint64_t stream_block(char *a, const char *b, size_t bytes)
{
    size_t done = 0;
#ifdef __x86_64__
    for (; done + 64 <= bytes; done += 64)
#pragma GCC unroll 4
        for (size_t k = done; k < done + 64; k += 16)
            _mm_stream_si128((__m128i *)(a + k), _mm_loadu_si128((const __m128i *)(b + k)));
    _mm_sfence();
#endif
    return copy_block(a + done, b + done, bytes - done);
}

/* The C library's search is a tuned read of every byte, since the buffer holds no zero. */
static uint64_t read_block(char *a, const char *b, size_t bytes) // NOLINT(readability-non-const-parameter)
{
    (void)a;
    return memchr(b, 0, bytes) != NULL;
}

/* Four streams at once keep more reads from memory in flight than one. */
static uint64_t interleave_block(char *a, const char *b, size_t bytes)
{
    typedef uint64_t words __attribute__((vector_size(16), aligned(1), may_alias));
    enum { STREAMS = 4, LINE = 64 };
    size_t length = bytes / STREAMS / LINE * LINE;
    words seen[STREAMS] = {0};
    for (size_t i = 0; i < length; i += LINE)
#pragma GCC unroll 4
        for (size_t k = 0; k < STREAMS; k++) {
            const words *line = (const words *)(b + k * length + i);
            seen[k] |= (line[0] | line[1]) | (line[2] | line[3]);
        }
    words all = seen[0] | seen[1] | seen[2] | seen[3];
    return (all[0] | all[1]) + read_block(a, b + STREAMS * length, bytes - STREAMS * length);
}

static uint64_t compare_block(char *a, const char *b, size_t bytes)
{
    return memcmp(a, b, bytes) != 0;
}

static void share(block_job *job, char *a, const char *b, size_t bytes, int threads)
{
    __attribute__((unused)) static volatile uint64_t sink;
    size_t block = (bytes / (size_t)threads + 64) / 64 * 64;
    uint64_t total = 0;
    if (threads == 1) {
        total = job(a, b, bytes);
    } else {
#pragma omp parallel for num_threads(threads) reduction(+ : total)
        for (size_t start = 0; start < bytes; start += block)
            total += job(a + start, b + start, bytes - start < block ? bytes - start : block);
    }
    sink += total;
}

#define MEMORY_PEER(name)                                                               \
    double time_##name(char *a, const char *b, size_t bytes, int threads, long repeats) \
    {                                                                                   \
        return SECONDS(repeats, share(name##_block, a, b, bytes, threads));             \
    }
MEMORY_PEER(copy)
MEMORY_PEER(stream)
MEMORY_PEER(read)
MEMORY_PEER(interleave)
MEMORY_PEER(compare)
