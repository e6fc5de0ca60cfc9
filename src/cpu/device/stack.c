#include "cpu/device/stack.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { GUARD = 64 << 10 };

/* A thread keeps the one that it has borrowed until it ends. */
typedef struct spare_stack {
    char guard[GUARD], frames[FH_STACK_BYTES];
    ucontext_t caller, callee;
    void (*function)(void *), *argument;
} spare_stack;

FH_THREAD_LOCAL fh_stack_range fh_roomy_stack;
static pthread_key_t spare_key;
static bool has_key;

static fh_stack_range roomy_part(const void *lowest, size_t size)
{
    return (fh_stack_range){(uintptr_t)lowest + FH_STACK_NEEDED,
                            size > FH_STACK_NEEDED ? size - FH_STACK_NEEDED : 0};
}

static fh_stack_range measure_own_stack(void)
{
    void *lowest = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    return roomy_part(lowest, size);
}

static void release(void *spare)
{
    munmap(spare, sizeof(spare_stack));
}

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&spare_key, release) == 0;
}

static spare_stack *borrow(void)
{
    spare_stack *spare = pthread_getspecific(spare_key);
    if (spare)
        return spare;
    spare = mmap(NULL, sizeof *spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (spare == MAP_FAILED)
        return NULL;
    if (mprotect(spare->guard, GUARD, PROT_NONE) == 0 && pthread_setspecific(spare_key, spare) == 0)
        return spare;
    release(spare);
    return NULL;
}

static void call_on_spare(void)
{
    const spare_stack *spare = pthread_getspecific(spare_key);
    fh_stack_range own = fh_roomy_stack;
    fh_roomy_stack = roomy_part(spare->frames, sizeof spare->frames);
    spare->function(spare->argument);
    fh_roomy_stack = own;
}

bool fh_call_with_room(void (*function)(void *), void *argument)
{
    if (!fh_roomy_stack.start)
        fh_roomy_stack = measure_own_stack();
    if (fh_stack_has_room()) {
        function(argument);
        return true;
    }
    spare_stack *spare = has_key ? borrow() : NULL;
    if (!spare)
        return false;
    spare->function = function;
    spare->argument = argument;
    getcontext(&spare->callee);
    spare->callee.uc_stack = (stack_t){.ss_sp = spare->frames, .ss_size = sizeof spare->frames};
    spare->callee.uc_link = &spare->caller;
    makecontext(&spare->callee, call_on_spare, 0);
    return swapcontext(&spare->caller, &spare->callee) == 0;
}
