/* Loading the library with dlopen, as language bindings do, and unloading it under a thread that has used
   it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "acl/acl.h"

static const char *path;

#define CALL(library, function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

static void *load_use_and_unload(void *unused)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL), *memory = NULL;
    if (!library)
        fail_msg("%s", dlerror());
    aclrtStream stream = NULL;
    char byte = 0;
    assert_int_equal(CALL(library, aclInit, NULL), 0);
    assert_int_equal(CALL(library, aclrtSetDevice, 0), 0);
    assert_int_equal(CALL(library, aclrtCreateStream, &stream), 0);
    assert_int_equal(CALL(library, aclrtMalloc, &memory, 1 << 20, 0), 0);
    assert_int_equal(CALL(library, aclrtMemsetAsync, memory, 1 << 20, 7, 1 << 20, stream), 0);
    assert_int_equal(CALL(library, aclrtMemcpyAsync, &byte, 1, memory, 1, ACL_MEMCPY_DEVICE_TO_HOST, stream),
                     0);
    assert_int_equal(byte, 7);
    assert_int_equal(CALL(library, aclrtFree, memory), 0);
    assert_int_equal(CALL(library, aclrtFree, NULL), ACL_ERROR_INVALID_PARAM);
    assert_int_equal(CALL(library, aclrtDestroyStream, stream), 0);
    assert_int_equal(CALL(library, aclFinalize), 0);
    assert_int_equal(dlclose(library), 0);
    return unused;
}

static void the_library_can_be_loaded_again_and_again(void **state)
{
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, load_use_and_unload, state), 0);
        pthread_join(thread, NULL);
        load_use_and_unload(state);
    }
}

static int find_thread_local_size(struct dl_phdr_info *module, size_t info_size, void *size)
{
    (void)info_size;
    for (int i = 0; strstr(module->dlpi_name, "libfoothill") && i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)size = module->dlpi_phdr[i].p_memsz;
    return 0;
}

/* glibc keeps about 1.6 KB for all that dlopen brings in with initial-exec variables, OpenMP runtimes
   included. */
static void thread_local_storage_leaves_room_for_other_libraries(void **state)
{
    (void)state;
    size_t size = 0;
    void *library = dlopen(path, RTLD_NOW);
    dl_iterate_phdr(find_thread_local_size, &size);
    assert_in_range(size, 1, 384);
    dlclose(library);
}

int main(int count, char **arguments)
{
    path = arguments[count - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_can_be_loaded_again_and_again),
        cmocka_unit_test(thread_local_storage_leaves_room_for_other_libraries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
