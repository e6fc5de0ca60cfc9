/* Allocation, copies, fills and virtual memory. */
#include "support.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIB = 1 << 20, GRANULE = 2 * MIB };

TEST(allocations_are_aligned_and_padded_as_cann_pads_them)
{
    static const size_t sizes[] = {1, 31, 32, 33, 1000, 65536, GRANULE - 32, GRANULE, 5 * MIB + 1};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t rounded = (sizes[i] + 31) / 32 * 32;
        void *spare = new_memory(sizes[i]), *exact = NULL;
        SUCCEEDS(aclrtMallocAlign32(&exact, sizes[i], ACL_MEM_MALLOC_NORMAL_ONLY));
        assert_int_equal(((uintptr_t)spare | (uintptr_t)exact) % 256, 0);
        SUCCEEDS(aclrtMemset(spare, SIZE_MAX, 1, rounded + 32));
        FAILS(ACL_ERROR_RT_PARAM_INVALID, "devPtr covers", aclrtMemset(spare, SIZE_MAX, 2, rounded + 33));
        assert_int_equal(first_byte(spare), 1);
        SUCCEEDS(aclrtMemset(exact, SIZE_MAX, 1, rounded));
        FAILS(ACL_ERROR_RT_PARAM_INVALID, "devPtr covers", aclrtMemset(exact, SIZE_MAX, 1, rounded + 1));
        SUCCEEDS(aclrtFree(spare));
        SUCCEEDS(aclrtFreeWithDevSync(exact));
    }
}

TEST(bad_allocations_fail_and_write_nothing)
{
    void *memory = &memory;
    size_t free = 0, total = 0;
    SUCCEEDS(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
    FAILS(ACL_ERROR_INVALID_PARAM, "size is 0", aclrtMalloc(&memory, 0, 0));
    FAILS(ACL_ERROR_INVALID_PARAM, "size is 0", aclrtMallocHost(&memory, 0));
    FAILS(ACL_ERROR_INVALID_PARAM, "devPtr is NULL", aclrtMallocCached(NULL, 8, 0));
    FAILS(ACL_ERROR_RT_MEMORY_ALLOCATION, "in use", aclrtMalloc(&memory, total + 1, 0));
    FAILS(ACL_ERROR_RT_MEMORY_ALLOCATION, "limit", aclrtMalloc(&memory, SIZE_MAX - 8, 0));
    assert_ptr_equal(memory, &memory);
}

TEST(bad_frees_are_refused)
{
    char *device = new_memory(256), *pinned = new_pinned(256), host[8];
    FAILS(ACL_ERROR_INVALID_PARAM, "NULL", aclrtFreeHost(NULL));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "from aclrtMalloc", aclrtFree(host));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "from aclrtMalloc", aclrtFree(device + 64));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "from aclrtMalloc", aclrtFree(pinned));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "from aclrtMallocHost", aclrtFreeHost(device));
    SUCCEEDS(aclrtFree(device));
    SUCCEEDS(aclrtFreeHost(pinned));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "already", aclrtFree(device));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "freed", aclrtMemset(device, 8, 0, 8));
}

TEST(freed_memory_is_counted_free_and_reused)
{
    size_t before = 0, during = 0, after = 0, total = 0;
    SUCCEEDS(aclrtGetMemInfo(ACL_HBM_MEM, &before, &total));
    void *first = new_memory(64 * MIB);
    SUCCEEDS(aclrtGetMemInfo(ACL_HBM_MEM, &during, &total));
    SUCCEEDS(aclrtFree(first));
    SUCCEEDS(aclrtGetMemInfo(ACL_HBM_MEM, &after, &total));
    assert_true(before - during >= 64 * MIB && after == before && before <= total);
    void *second = new_memory(64 * MIB + 100);
    assert_ptr_equal(first, second);
    SUCCEEDS(aclrtFree(second));
}

static aclrtMemLocationType place_of(const void *address)
{
    aclrtPtrAttributes attributes;
    SUCCEEDS(aclrtPointerGetAttributes(address, &attributes));
    return attributes.location.type;
}

TEST(a_pointer_tells_where_it_lives)
{
    char *device = new_memory(100), *pinned = new_pinned(100);
    assert_int_equal(place_of(device + 99), ACL_MEM_LOCATION_TYPE_DEVICE);
    assert_int_equal(place_of(pinned), ACL_MEM_LOCATION_TYPE_HOST);
    assert_int_equal(place_of(&device), ACL_MEM_LOCATION_TYPE_UNREGISTERED);
    SUCCEEDS(aclrtFree(device));
    SUCCEEDS(aclrtFreeHost(pinned));
    assert_int_equal(place_of(device), ACL_MEM_LOCATION_TYPE_UNREGISTERED);
}

TEST(copies_check_their_arguments_in_order_and_ignore_a_wrong_kind)
{
    char *device = new_memory(32), text[128] = "abcdefgh", back[128] = "";
    SUCCEEDS(aclrtMemcpy(NULL, 0, NULL, 0, 99));
    SUCCEEDS(aclrtMemset(NULL, 0, 0, 0));
    FAILS(ACL_ERROR_INVALID_PARAM, "src is NULL", aclrtMemcpy(device, 1, NULL, 8, 1));
    FAILS(ACL_ERROR_INVALID_PARAM, "kind is 6", aclrtMemcpy(device, 1, text, 8, 6));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "destMax", aclrtMemcpy(device, 7, text, 8, 1));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "maxCount", aclrtMemsetAsync(device, 7, 0, 8, NULL));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "src covers bytes [0, 65)", aclrtMemcpy(back, 128, device, 65, 2));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "2^48", aclrtMemcpy(back, SIZE_MAX, text, SIZE_MAX, 0));
    FAILS(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "HOST_TO_HOST", aclrtMemcpyAsync(back, 8, text, 8, 0, NULL));

    SUCCEEDS(aclrtMemcpy(device, 32, text, 9, ACL_MEMCPY_DEVICE_TO_HOST));
    SUCCEEDS(aclrtMemcpy(device + 2, 30, device, 9, ACL_MEMCPY_DEVICE_TO_DEVICE));
    SUCCEEDS(aclrtMemcpy(back, 128, device, 11, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_string_equal(back, "ababcdefgh");
    SUCCEEDS(aclrtFree(device));
}

TEST(pitched_copies_move_only_their_rows)
{
    char *device = new_memory(16), back[] = "............";
    SUCCEEDS(aclrtMemcpy2d(device, 5, "ab-cd-ef", 3, 2, 3, ACL_MEMCPY_HOST_TO_DEVICE));
    SUCCEEDS(aclrtMemcpy2dAsync(back, 4, device, 5, 2, 3, ACL_MEMCPY_DEVICE_TO_HOST, NULL));
    assert_string_equal(back, "ab..cd..ef..");
    SUCCEEDS(aclrtMemcpy2d(NULL, 0, NULL, 0, 0, 3, 99));
    FAILS(ACL_ERROR_INVALID_PARAM, "width is 5", aclrtMemcpy2d(back, 4, device, 5, 5, 1, 2));
    FAILS(ACL_ERROR_INVALID_PARAM, "kind is 0", aclrtMemcpy2d(back, 4, device, 5, 2, 1, 0));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "dst covers", aclrtMemcpy2d(device, 63, back, 2, 2, 2, 1));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "2^48", aclrtMemcpy2d(device, SIZE_MAX / 2, back, 2, 2, 5, 1));
    SUCCEEDS(aclrtFree(device));
}

TEST(large_copies_and_fills_are_complete)
{
    enum { SIZE = 3 * MIB + 5 };
    uint8_t *device = new_memory(SIZE), *host = malloc(SIZE), *back = new_pinned(SIZE);
    for (size_t i = 0; i < SIZE; i++)
        host[i] = i % 251;
    SUCCEEDS(aclrtMemcpy(device, SIZE, host, SIZE, ACL_MEMCPY_HOST_TO_DEVICE));
    SUCCEEDS(aclrtMemset(device + 3, SIZE, 0x1AB, MIB));
    memset(host + 3, 0xAB, MIB);
    SUCCEEDS(aclrtMemcpy(back, SIZE, device, SIZE, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_int_equal(memcmp(back, host, SIZE), 0);
    free(host);
    SUCCEEDS(aclrtFree(device));
    SUCCEEDS(aclrtFreeHost(back));
}

TEST(a_tensor_may_span_mappings_but_not_a_hole)
{
    aclrtPhysicalMemProp properties = {.memAttr = ACL_HBM_MEM_HUGE,
                                       .location = {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
    size_t granule = 0;
    SUCCEEDS(
        aclrtMemGetAllocationGranularity(&properties, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED, &granule));
    assert_int_equal(granule, GRANULE);
    char *base = NULL;
    SUCCEEDS(aclrtReserveMemAddress((void **)&base, ((size_t)8 << 30) + 1, 0, NULL, 1));
    aclrtDrvMemHandle blocks[2];
    for (int i = 1; i >= 0; i--) {
        SUCCEEDS(aclrtMallocPhysical(&blocks[i], granule, &properties, 0));
        SUCCEEDS(aclrtMapMem(base + i * granule, granule, 0, blocks[i], 0));
    }
    float *across = (float *)(base + granule) - 8;
    SUCCEEDS(aclrtMemset(across, 64, 0, 64));
    SUCCEEDS(launch_cos(across, across, 16, NULL));
    expect_floats(across, 16, 1);

    FAILS(ACL_ERROR_RT_PARAM_INVALID, "not yet mapped", aclrtMapMem(base, granule, 0, blocks[1], 0));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "the handle has",
          aclrtMapMem(base + 4 * granule, 2 * granule, 0, blocks[1], 0));
    FAILS(ACL_ERROR_INVALID_PARAM, "multiple", aclrtMallocPhysical(&blocks[0], 100, &properties, 0));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "still mapped", aclrtReleaseMemAddress(base));
    SUCCEEDS(aclrtUnmapMem(base + granule));
    FAILS(ACLNN_ERR_PARAM_INVALID, "what is mapped", launch_cos(across, across, 16, NULL));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, "no mapping", aclrtUnmapMem(base + granule));

    SUCCEEDS(aclrtMapMem(base + 3 * granule, granule, 0, blocks[1], 0));
    SUCCEEDS(aclrtFreePhysical(blocks[0]));
    SUCCEEDS(aclrtFreePhysical(blocks[1]));
    expect_floats((float *)(base + 3 * granule), 8, 1);
    FAILS(ACL_ERROR_RT_INVALID_HANDLE, "aclrtDrvMemHandle", aclrtFreePhysical(blocks[0]));
    SUCCEEDS(aclrtUnmapMem(base));
    SUCCEEDS(aclrtUnmapMem(base + 3 * granule));
    SUCCEEDS(aclrtReleaseMemAddress(base));
}

TEST(a_pointer_stays_freed_after_its_block_has_left_the_cache)
{
    static const size_t sizes[] = {64, 100000, 5 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        float *device = new_memory(sizes[i]), host = 0;
        SUCCEEDS(aclrtFree(device));
        SUCCEEDS(aclFinalize());
        SUCCEEDS(aclInit(NULL));
        SUCCEEDS(aclrtSetDevice(0));
        float *heap = calloc(1, sizes[i]);
        SUCCEEDS(launch_cos(heap, &host, 1, NULL));
        FAILS(ACLNN_ERR_PARAM_INVALID, "has been freed", launch_cos(device, &host, 1, NULL));
        FAILS(ACL_ERROR_RT_PARAM_INVALID, "has been freed", aclrtMemcpy(device + 8, 4, &host, 4, 1));
        free(heap);
    }
}

TEST(a_stream_that_is_held_up_keeps_no_block_of_another_from_reuse)
{
    aclrtStream held = new_stream(), running = new_stream();
    gate closed;
    close_gate(&closed, held);
    size_t changes = 0;
    void *previous = NULL;
    for (int i = 0; i < 200; i++) {
        void *block = new_memory(16 * MIB);
        SUCCEEDS(aclrtMemsetAsync(block, 64, i, 64, running));
        SUCCEEDS(aclrtFree(block));
        changes += block != previous;
        previous = block;
    }
    open_gate(&closed);
    SUCCEEDS(aclrtDestroyStream(held));
    SUCCEEDS(aclrtDestroyStream(running));
    assert_int_equal(changes, 1);
}

static void map_many_blocks(void)
{
    enum { BLOCKS = 1100 };
    static aclrtDrvMemHandle blocks[BLOCKS];
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    aclrtPhysicalMemProp properties = {.location = {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
    char *base = NULL;
    SUCCEEDS(aclrtReserveMemAddress((void **)&base, (size_t)BLOCKS * GRANULE, 0, NULL, 0));
    for (size_t i = 0; i < BLOCKS; i++) {
        SUCCEEDS(aclrtMallocPhysical(&blocks[i], GRANULE, &properties, 0));
        SUCCEEDS(aclrtMapMem(base + i * GRANULE, GRANULE, 0, blocks[i], 0));
        SUCCEEDS(aclrtMemset(base + i * GRANULE, 1, i % 251, 1));
    }
    assert_non_null(tmpfile());
    for (size_t i = 0; i < BLOCKS; i++) {
        SUCCEEDS(aclrtFreePhysical(blocks[i]));
        assert_int_equal(first_byte(base + i * GRANULE), i % 251);
        SUCCEEDS(aclrtUnmapMem(base + i * GRANULE));
    }
    SUCCEEDS(aclrtReleaseMemAddress(base));
    _exit(0);
}

TEST(physical_memory_takes_no_file_descriptors)
{
    expect_exit(in_child(map_many_blocks, NULL), 0);
}

static void open_gate_soon(void *closed)
{
    usleep(20000);
    open_gate(closed);
}

TEST(unmapping_waits_only_for_work_that_uses_the_mapping)
{
    aclrtPhysicalMemProp properties = {.location = {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
    aclrtDrvMemHandle block = NULL;
    char *base = NULL;
    SUCCEEDS(aclrtReserveMemAddress((void **)&base, 3 * GRANULE, 0, NULL, 0));
    SUCCEEDS(aclrtMallocPhysical(&block, GRANULE, &properties, 0));
    for (size_t i = 0; i < 3; i++)
        SUCCEEDS(aclrtMapMem(base + i * GRANULE, GRANULE, 0, block, 0));
    aclrtStream held = new_stream(), opener = new_stream();
    gate closed;
    close_gate(&closed, held);
    SUCCEEDS(aclrtMemsetAsync(base + GRANULE, 1, 7, 1, held));
    SUCCEEDS(aclrtUnmapMem(base));
    SUCCEEDS(aclrtLaunchHostFunc(opener, open_gate_soon, &closed));
    SUCCEEDS(aclrtUnmapMem(base + GRANULE));
    assert_int_equal(first_byte(base + 2 * GRANULE), 7);
    SUCCEEDS(aclrtDestroyStream(held));
    SUCCEEDS(aclrtDestroyStream(opener));
    SUCCEEDS(aclrtUnmapMem(base + 2 * GRANULE));
    SUCCEEDS(aclrtFreePhysical(block));
    SUCCEEDS(aclrtReleaseMemAddress(base));
}

typedef struct unmapping {
    void *address;
    aclError status;
} unmapping;

static void unmap_now(void *request)
{
    unmapping *own = request;
    own->status = aclrtUnmapMem(own->address);
}

TEST(a_host_function_cannot_unmap_what_queued_work_needs)
{
    aclrtPhysicalMemProp properties = {.location = {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
    aclrtDrvMemHandle block = NULL;
    unmapping request = {0};
    SUCCEEDS(aclrtReserveMemAddress(&request.address, GRANULE, 0, NULL, 0));
    SUCCEEDS(aclrtMallocPhysical(&block, GRANULE, &properties, 0));
    SUCCEEDS(aclrtMapMem(request.address, GRANULE, 0, block, 0));
    aclrtStream held = new_stream();
    gate closed;
    close_gate(&closed, held);
    SUCCEEDS(aclrtLaunchHostFunc(held, unmap_now, &request));
    SUCCEEDS(aclrtMemsetAsync(request.address, 1, 7, 1, held));
    open_gate(&closed);
    SUCCEEDS(aclrtDestroyStream(held));
    assert_int_equal(request.status, ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    assert_int_equal(first_byte(request.address), 7);
    SUCCEEDS(aclrtUnmapMem(request.address));
    SUCCEEDS(aclrtFreePhysical(block));
    SUCCEEDS(aclrtReleaseMemAddress(request.address));
}

static void allow_more_addresses(size_t bytes)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    rlim_t limit = strtoull(line, NULL, 10) * getpagesize() + bytes;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
}

static void allocate_pieces_and_then_the_whole(void)
{
    static void *pieces[400];
    allow_more_addresses(600 * MIB);
    for (size_t i = 0; i < COUNT(pieces); i++)
        pieces[i] = new_memory(MIB - 64);
    for (size_t i = 0; i < COUNT(pieces); i++)
        SUCCEEDS(aclrtFree(pieces[i]));
    SUCCEEDS(aclrtMemset(new_memory(400 * MIB), 1, 0, 1));
    _exit(0);
}

static void reserve_two_sizes_in_turn(void)
{
    void *base = NULL;
    SUCCEEDS(aclrtReserveMemAddress(&base, (size_t)8 << 30, 0, NULL, 0));
    SUCCEEDS(aclrtReleaseMemAddress(base));
    allow_more_addresses(600 * MIB);
    SUCCEEDS(aclrtReserveMemAddress(&base, (size_t)4 << 30, 0, NULL, 0));
    _exit(0);
}

TEST(freed_addresses_serve_other_sizes_when_there_are_no_more)
{
    expect_exit(in_child(allocate_pieces_and_then_the_whole, NULL), 0);
    expect_exit(in_child(reserve_two_sizes_in_turn, NULL), 0);
}

TEST(blocks_smaller_than_a_page_give_their_pages_back)
{
    static char *blocks[4000];
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = new_memory(3000);
        SUCCEEDS(aclrtMemset(blocks[i], 1, 1, 1));
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        SUCCEEDS(aclrtFree(blocks[i]));
    SUCCEEDS(aclFinalize());
    SUCCEEDS(aclInit(NULL));
    SUCCEEDS(aclrtSetDevice(0));
    char *middle = blocks[COUNT(blocks) / 2];
    unsigned char resident = 1;
    assert_int_equal(mincore(middle - (uintptr_t)middle % getpagesize(), 1, &resident), 0);
    assert_int_equal(resident & 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_aligned_and_padded_as_cann_pads_them),
        cmocka_unit_test(bad_allocations_fail_and_write_nothing),
        cmocka_unit_test(bad_frees_are_refused),
        cmocka_unit_test(freed_memory_is_counted_free_and_reused),
        cmocka_unit_test(a_pointer_tells_where_it_lives),
        cmocka_unit_test(copies_check_their_arguments_in_order_and_ignore_a_wrong_kind),
        cmocka_unit_test(pitched_copies_move_only_their_rows),
        cmocka_unit_test(large_copies_and_fills_are_complete),
        cmocka_unit_test(a_tensor_may_span_mappings_but_not_a_hole),
        cmocka_unit_test(a_pointer_stays_freed_after_its_block_has_left_the_cache),
        cmocka_unit_test(a_stream_that_is_held_up_keeps_no_block_of_another_from_reuse),
        cmocka_unit_test(physical_memory_takes_no_file_descriptors),
        cmocka_unit_test(unmapping_waits_only_for_work_that_uses_the_mapping),
        cmocka_unit_test(a_host_function_cannot_unmap_what_queued_work_needs),
        cmocka_unit_test(blocks_smaller_than_a_page_give_their_pages_back),
        cmocka_unit_test(freed_addresses_serve_other_sizes_when_there_are_no_more),
    };
    return cmocka_run_group_tests(tests, start_device, stop_device);
}
