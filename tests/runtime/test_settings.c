/* The environment's settings, the log and the trace. Each case runs in a child of its own. */
#include "support.h"

#include <unistd.h>

#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cos.h"

static void print_first_failure(void)
{
    void *memory = NULL;
    for (int attempt = 0; attempt < 2; attempt++)
        assert_int_not_equal(aclrtMalloc(&memory, 8, 0), 0);
    fputs(aclGetRecentErrMsg(), stderr);
}

TEST(a_bad_value_fails_each_call_and_names_the_good_ones)
{
    static const char *const cases[][2] = {
        {"FOOTHILL_DEVICE=npu", "FOOTHILL_DEVICE is \"npu\"; it must be one of cpu, cuda"},
        {"FOOTHILL_CHECK=2", "0, 1, false, true"},
        {"FOOTHILL_SOC=Ascend91", "Ascend910B1, "},
        {"ASCEND_GLOBAL_LOG_LEVEL=5", "0, 1, 2, 3, 4"},
        {"ASCEND_RT_VISIBLE_DEVICES=-1", "must list device numbers"},
        {"ASCEND_RT_VISIBLE_DEVICES=0x", "must list device numbers"},
        {"FOOTHILL_DEVICE_COUNT=0", "from 1 to 64"},
        {"FOOTHILL_DEVICE_COUNT=65", "from 1 to 64"},
        {"FOOTHILL_DEVICE_COUNT=two", "from 1 to 64"},
        {"FOOTHILL_DEVICE_MEMORY=8", "such as 512M or 8G"},
        {"FOOTHILL_DEVICE_MEMORY=1,5G", "such as 512M or 8G"},
        {"FOOTHILL_DEVICE_MEMORY=-8G", "such as 512M or 8G"},
        {"FOOTHILL_DEVICE_MEMORY=8Gbit", "such as 512M or 8G"},
        {"FOOTHILL_DEVICE_MEMORY=999T", "such as 512M or 8G"},
        {"FOOTHILL_THREADS=0", "from 1"},
        {"FOOTHILL_TRACE=/", "a file that can be written"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const outcome *ended = in_child(print_first_failure, cases[i][0], NULL);
        expect_exit(ended, 0);
        assert_contains(ended->output, cases[i][1]);
    }
}

static void print_mode(void)
{
    float host = 0;
    SUCCEEDS(aclrtSetDevice(0));
    fprintf(stderr, "%s %s.", aclrtGetSocName(), launch_cos(&host, &host, 1, NULL) ? "checks" : "forgives");
}

TEST(case_white_space_and_quotes_do_not_matter)
{
    static const char *const cases[][2] = {
        {"FOOTHILL_DEVICE=CPU", "forgives."},
        {"FOOTHILL_DEVICE=\"cpu\"\r", "forgives."},
        {"FOOTHILL_CHECK=true", "checks."},
        {"FOOTHILL_CHECK= ON ", "checks."},
        {"FOOTHILL_CHECK=False", "forgives."},
        {"FOOTHILL_CHECK= ", "forgives."},
        {"FOOTHILL_SOC=ascend910b3", "Ascend910B3 forgives."},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(in_child(print_mode, cases[i][0], NULL)->output, cases[i][1]);
}

static void print_accepted_dtypes(void)
{
    fprintf(stderr, "%s:", aclrtGetSocName());
    static const aclDataType dtypes[] = {ACL_FLOAT16, ACL_BF16, ACL_FLOAT8_E5M2};
    for (size_t i = 0; i < COUNT(dtypes); i++) {
        uint64_t size = 0;
        aclOpExecutor *executor = NULL;
        aclTensor *self = new_vector(NULL, 2, dtypes[i]), *out = new_vector(NULL, 2, ACL_FLOAT);
        fprintf(stderr, " %d", aclnnCastGetWorkspaceSize(self, ACL_FLOAT, out, &size, &executor));
    }
}

TEST(a_chip_profile_narrows_the_dtypes_when_checking)
{
    static const char *const cases[][3] = {
        {"FOOTHILL_CHECK=1", "FOOTHILL_SOC=", "Ascend910B1: 0 0 0"},
        {"FOOTHILL_CHECK=1", "FOOTHILL_SOC=Ascend910A", "Ascend910A: 0 161002 161002"},
        {"FOOTHILL_CHECK=1", "FOOTHILL_SOC=Ascend910B3", "Ascend910B3: 0 0 161002"},
        {"FOOTHILL_CHECK=1", "FOOTHILL_SOC=Ascend950", "Ascend950: 0 0 0"},
        {"FOOTHILL_CHECK=0", "FOOTHILL_SOC=Ascend910A", "Ascend910A: 0 0 0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(in_child(print_accepted_dtypes, cases[i][0], cases[i][1], NULL)->output, cases[i][2]);
}

static void use_spare_bytes(void)
{
    exit(aclrtMemset(new_memory(32), 64, 0, 64) != 0);
}

TEST(the_950_has_no_spare_bytes)
{
    expect_exit(in_child(use_spare_bytes, "FOOTHILL_SOC=Ascend910B1", NULL), 0);
    expect_exit(in_child(use_spare_bytes, "FOOTHILL_SOC=Ascend950", NULL), 1);
}

static void run_transposed_cos(void)
{
    int64_t shape[] = {2, 3}, strides[] = {1, 2};
    aclTensor *tensors[] = {
        aclCreateTensor(shape, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_NCHW, shape, 2, new_floats(6, 0)),
        aclCreateTensor(shape, 2, ACL_FLOAT16, NULL, 0, ACL_FORMAT_ND, shape, 2, new_memory(12)),
    };
    SUCCEEDS(aclnnCos(NULL, 0, plan_cos(tensors[0], tensors[1]), new_stream()));
    SUCCEEDS(aclDumpOpTensors("Cos", "two\nlines %s", tensors, 1, 1, NULL));
    assert_int_not_equal(aclrtFree(NULL), 0);
}

TEST(the_log_level_selects_what_is_logged)
{
    static const char *const lines[] = {
        "[INFO] foothill: aclnnCosGetWorkspaceSize: input f32 [2, 3] strides [1, 2] offset 0 at 0x",
        "[INFO] foothill: aclnnCos: input f32 [2, 3] strides [1, 2]",
        "[INFO] foothill: two?lines %s (Cos): f32 [2, 3]",
        "[WARNING] foothill: aclnnCos: input has format 0, not ND",
        "[ERROR] foothill: aclrtFree: devPtr is NULL (error 100000)",
    };
    static const int levels[] = {1, 1, 1, 2, 3};
    for (int level = 0; level <= 4; level++) {
        char setting[32];
        snprintf(setting, sizeof setting, "ASCEND_GLOBAL_LOG_LEVEL=%d", level);
        const outcome *ended = in_child(run_transposed_cos, setting, NULL);
        for (size_t i = 0; i < COUNT(lines); i++)
            assert_int_equal(strstr(ended->output, lines[i]) != NULL, levels[i] >= level);
    }
    assert_string_equal(in_child(run_transposed_cos, "ASCEND_GLOBAL_LOG_LEVEL=", NULL)->output, "");
}

enum { TRACED_FILLS = 2000 };

static void do_nothing(void) {}

static void run_traced_work(void)
{
    run_transposed_cos();
    expect_exit(in_child(do_nothing, NULL), 0); /* must not write its parent's events again */
    void *data = new_memory(8);
    for (int i = 0; i < TRACED_FILLS; i++)
        SUCCEEDS(aclrtMemsetAsync(data, 8, 0, 8, NULL));
}

static int occurrences(const char *text, const char *words)
{
    int count = 0;
    for (const char *at = strstr(text, words); at; at = strstr(at + 1, words))
        count++;
    return count;
}

TEST(the_trace_has_a_track_per_stream_and_an_event_per_task)
{
    char setting[] = "FOOTHILL_TRACE=/tmp/foothill-trace-XXXXXX", *path = strchr(setting, '/');
    static char text[1 << 20];
    int file = mkstemp(path);
    expect_exit(in_child(run_traced_work, setting, NULL), 0);
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    unlink(path);
    assert_true(size > 0 && text[0] == '[');
    assert_string_equal(text + size - 4, "}\n]\n");
    assert_contains(text, "\"tid\":2,\"args\":{\"name\":\"stream 2\"}");
    assert_contains(text, "\"input\":\"f32 [2, 3]\",\"out\":\"f16 [2, 3]\",\"bytes\":36,\"GB/s\":");
    assert_int_equal(occurrences(text, "\"name\":\"aclnnCos\""), 1);
    assert_int_equal(occurrences(text, "\"name\":\"aclrtMemcpy\""), 1);
    assert_int_equal(occurrences(text, "\"name\":\"aclrtMemsetAsync\""), TRACED_FILLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_value_fails_each_call_and_names_the_good_ones),
        cmocka_unit_test(case_white_space_and_quotes_do_not_matter),
        cmocka_unit_test(a_chip_profile_narrows_the_dtypes_when_checking),
        cmocka_unit_test(the_950_has_no_spare_bytes),
        cmocka_unit_test(the_log_level_selects_what_is_logged),
        cmocka_unit_test(the_trace_has_a_track_per_stream_and_an_event_per_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
