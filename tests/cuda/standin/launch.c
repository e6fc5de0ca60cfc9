/* Modules and launches. Blocks run one at a time, last first, and each thread is a fibre. A warp runs as far
   as it can before the next one starts, in an order that alternates, so that a missing barrier shows. */
#undef _FORTIFY_SOURCE /* it forbids jumps between stacks */
#include <dlfcn.h>
#include <elf.h>
#include <fenv.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "machine.h"
#include "standin.h"

enum { WARP = 32, MOST_THREADS = 1024, STACK_BYTES = 64 << 10, DEFAULT_SHARED_BYTES = 48 << 10 };

struct CUmod_st {
    CUcontext context;
    void *library; /* or, for real GPU code, the bytes */
    char *image;
    size_t size;
    bool is_ptx;
};

struct CUfunc_st {
    CUmodule module;
    const standin_exports *exports;
    void *kernel;
    unsigned bound, shared_bytes;
};

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER();
    const Elf64_Ehdr *header = image;
    CUmodule made = *module = calloc(1, sizeof *made);
    made->context = current_context();
    made->is_ptx = memcmp(image, ELFMAG, SELFMAG) != 0;
    made->size =
        made->is_ptx ? strlen(image) : header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    if (made->is_ptx || header->e_machine == EM_CUDA) {
        made->image = memcpy(malloc(made->size), image, made->size);
        return CUDA_SUCCESS;
    }
    char path[] = P_tmpdir "/standin-XXXXXX";
    int file = mkstemp(path);
    REQUIRE(write(file, image, made->size) == (ssize_t)made->size && close(file) == 0);
    made->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    unlink(path);
    if (!made->library)
        misuse("%s", dlerror());
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER();
    REQUIRE(module->context == current_context());
    module->context = NULL;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER_CONTEXT();
    struct CUfunc_st found = {.module = module, .bound = MOST_THREADS, .shared_bytes = DEFAULT_SHARED_BYTES};
    char symbol[128];
    if (module->image) {
        int length = snprintf(symbol, sizeof symbol, module->is_ptx ? ".entry %s(" : ".text.%s", name);
        REQUIRE(memmem(module->image, module->size, symbol, length + !module->is_ptx));
    } else {
        found.exports = dlsym(module->library, "standin_module");
        found.kernel = dlsym(module->library, name);
        REQUIRE(found.kernel);
        found.bound = found.exports->most_threads;
    }
    *function = memcpy(malloc(sizeof found), &found, sizeof found);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER_CONTEXT();
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= STANDIN_SHARED_BYTES);
    function->shared_bytes = value;
    return CUDA_SUCCESS;
}

typedef struct launch {
    CUfunction function;
    standin_index grid;
    unsigned threads;
    _Alignas(16) char arguments[STANDIN_ARGUMENT_BYTES];
} launch;

/* Where a thread stopped. `place` is NULL at the kernel's end. */
typedef struct stop {
    bool whole_block;
    const void *place;
} stop;

static struct {
    jmp_buf resume;
    stop stopped;
} fibres[MOST_THREADS];

static jmp_buf scheduler;
static standin_machine machine;
static const launch *running;

static void meet(int whole_block, const void *place)
{
    fibres[machine.thread.x].stopped = (stop){whole_block, place};
    if (!_setjmp(fibres[machine.thread.x].resume))
        _longjmp(scheduler, 1);
}

static void *reach_aligned(unsigned long address, unsigned long size, unsigned long alignment)
{
    if (address % alignment)
        misuse("an access of %lu bytes at %p is not aligned", size, (void *)address);
    return reach(address, size, false);
}

static void live(void)
{
    for (;;) {
        meet(true, NULL);
        running->function->exports->call(&machine, running->function->kernel, running->arguments);
    }
}

static void create_fibre(unsigned thread)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&context, live, 0);
    machine.thread.x = thread;
    if (!_setjmp(scheduler))
        setcontext(&context);
}

static __attribute__((noinline)) stop resume(unsigned thread)
{
    machine.thread.x = thread;
    if (!_setjmp(scheduler))
        _longjmp(fibres[machine.thread.x].resume, 1);
    return fibres[machine.thread.x].stopped;
}

static void require_same(stop a, stop b)
{
    if (a.whole_block != b.whole_block || a.place != b.place)
        misuse("the threads of block %u part ways at a barrier or a shuffle", machine.block.x);
}

static stop run_warp(unsigned warp, bool backward)
{
    stop first;
    do {
        first = resume(warp * WARP + (backward ? WARP - 1 : 0));
        for (unsigned lane = 1; lane < WARP; lane++)
            require_same(first, resume(warp * WARP + (backward ? WARP - 1 - lane : lane)));
    } while (!first.whole_block);
    return first;
}

static void run_block(void)
{
    static unsigned turn;
    bool backward = turn++ % 2;
    unsigned warps = running->threads / WARP;
    stop first;
    do {
        first = run_warp(backward ? warps - 1 : 0, backward);
        for (unsigned warp = 1; warp < warps; warp++)
            require_same(first, run_warp(backward ? warps - 1 - warp : warp, backward));
    } while (first.place);
}

static void run_grid(void *data)
{
    static unsigned created;
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    running = data;
    machine = (standin_machine){.grid = running->grid, .meet = meet, .reach = reach_aligned};
    for (; created < running->threads; created++)
        create_fibre(created);
    for (machine.block.y = machine.grid.y; machine.block.y-- > 0;)
        for (machine.block.x = machine.grid.x; machine.block.x-- > 0;)
            run_block();
    fesetenv(&saved);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra)
{
    ENTER();
    REQUIRE(function->module->context == current_context() && !extra);
    REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && grid_y >= 1 && grid_y <= UINT16_MAX && grid_z == 1);
    REQUIRE(block_x >= WARP && block_x % WARP == 0 && block_x <= function->bound && block_y * block_z == 1);
    REQUIRE(shared_bytes <= function->shared_bytes);
    const standin_exports *exports = function->exports;
    if (!exports)
        return CUDA_SUCCESS;
    REQUIRE(shared_bytes == exports->dynamic_shared_bytes &&
            exports->argument_bytes <= STANDIN_ARGUMENT_BYTES);
    launch wanted = {.function = function, .grid = {grid_x, grid_y}, .threads = block_x};
    memcpy(wanted.arguments, parameters[0], exports->argument_bytes);
    enqueue(stream, run_grid, &wanted, offsetof(launch, arguments) + exports->argument_bytes);
    return CUDA_SUCCESS;
}
