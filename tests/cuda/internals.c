/* Those tests of the internals that serve both back ends. */
#include "../internals/device.h"

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_program_gives_the_bits_of_its_steps),
                                       cmocka_unit_test(an_inverse_fft_is_the_sum_with_the_other_sign)};
    return aclrtSetDevice(0) || !on_gpu() || cmocka_run_group_tests(tests, NULL, NULL);
}
