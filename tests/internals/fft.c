#include "plan/primitives/fft.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "device.h"
#include "plan/primitives/map.h"

enum { ROWS = 3, LONGEST = 211 };

static void compare_with_sum(aclDataType dtype, int n, double tolerance)
{
    double complex(*arrays)[ROWS * LONGEST] = shared_memory(4 * sizeof *arrays);
    double complex *given = arrays[0], *found = arrays[1];
    for (int i = 0; i < ROWS * n; i++)
        given[i] = (float)drand48() + (float)drand48() * I;
    fh_shape shape = {2, {ROWS, n}};
    fh_view source = fh_view_dense(0, ACL_COMPLEX128, &shape), target = source;
    fh_view in = fh_view_dense(0, dtype, &shape), out = in;
    source.data = (char *)given;
    target.data = (char *)found;
    in.data = (char *)arrays[2];
    out.data = (char *)arrays[3];

    fh_plan plan;
    fh_plan_init(&plan, "inverse", NULL, 0);
    fh_copy(&plan, &in, &source);
    fh_fft(&plan, FH_INVERSE, &out, &in);
    fh_copy(&plan, &target, &out);
    run_on_device(&plan);

    for (int i = 0; i < ROWS * n; i++) {
        double complex sum = 0;
        for (int j = 0; j < n; j++)
            sum += given[i / n * n + j] * cexp(2 * M_PI * (i * j % n) / n * I);
        assert_true(cabs(found[i] - sum) < tolerance * n);
    }
    SUCCEEDS(aclrtFreeHost(arrays));
}

TEST(an_inverse_fft_is_the_sum_with_the_other_sign)
{
    srand48(2);
    const int lengths[] = {1, 2, 12, 64, LONGEST};
    for (int i = 0; i < 5; i++) {
        compare_with_sum(ACL_COMPLEX64, lengths[i], 1e-6);
        compare_with_sum(ACL_COMPLEX128, lengths[i], 1e-14);
    }
}
