/* libge_runner.so, which only torch_npu loads, just before it starts.

   PyTorch's CUDA build and torch_npu both register two settings of the allocator, and the second to do so
   aborts the import. This takes them off the list in between. With any other build they are not on it. */
#include <dlfcn.h>

#include <string>
#include <unordered_set>

using key_set = std::unordered_set<std::string>;

#define KEYS "N3c1016CachingAllocator26AcceleratorAllocatorConfig14getMutableKeysB5cxx11Ev"

/* Some versions export the function that holds the list, and others only its static variable. */
static key_set *find_keys(void *c10)
{
    if (void *function = dlsym(c10, "_Z" KEYS))
        return &reinterpret_cast<key_set &(*)()>(function)();
    const auto *constructed = static_cast<const char *>(dlsym(c10, "_ZGVZ" KEYS "E4keys"));
    return constructed && *constructed ? static_cast<key_set *>(dlsym(c10, "_ZZ" KEYS "E4keys")) : nullptr;
}

__attribute__((constructor)) static void release_keys()
{
    void *c10 = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!c10)
        return;
    if (key_set *keys = find_keys(c10)) {
        keys->erase("pinned_reserve_segment_size_mb");
        keys->erase("per_process_memory_fraction");
    }
    dlclose(c10);
}
