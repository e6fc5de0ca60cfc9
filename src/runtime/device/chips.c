/* The table of chip profiles. */
#include "runtime/device/chips.h"

#define FIRST_GENERATION FH_SET(bf16) | FH_MINIFLOATS, 32
#define A2_AND_A3 FH_MINIFLOATS, 32
#define GENERATION_950 0, 0

/* X(name, dtypes that it lacks, spare bytes) */
#define CHIPS(X)                     \
    X(Ascend910B1, A2_AND_A3)        \
    X(Ascend910B2, A2_AND_A3)        \
    X(Ascend910B3, A2_AND_A3)        \
    X(Ascend910B4, A2_AND_A3)        \
    X(Ascend910_9391, A2_AND_A3)     \
    X(Ascend910_9381, A2_AND_A3)     \
    X(Ascend910, FIRST_GENERATION)   \
    X(Ascend910A, FIRST_GENERATION)  \
    X(Ascend310P1, FIRST_GENERATION) \
    X(Ascend310P3, FIRST_GENERATION) \
    X(Ascend950, GENERATION_950)

#define ROW(name, ...) {#name, __VA_ARGS__},
const fh_chip fh_chips[] = {CHIPS(ROW)};

#define NAME(name, ...) ", " #name
const char *const fh_chip_names = &CHIPS(NAME)[2];
