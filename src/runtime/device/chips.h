/* The chip profiles that FOOTHILL_SOC chooses from. */
#pragma once

#include "tensor/dtype.h"

typedef struct fh_chip {
    const char *name;
    fh_dtypes lacks;
    size_t spare_bytes; /* that aclrtMalloc adds */
} fh_chip;

/* The first is the default. The names are in the same order, with ", " between them. */
extern const fh_chip fh_chips[];
extern const char *const fh_chip_names;
