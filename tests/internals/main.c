#include "acl/acl.h"
#include "internals.h"

int main(void)
{
#define LIST_TEST(name) cmocka_unit_test(name),
    const struct CMUnitTest tests[] = {EACH_TEST(LIST_TEST)};
    return aclrtSetDevice(0) || cmocka_run_group_tests(tests, NULL, NULL);
}
