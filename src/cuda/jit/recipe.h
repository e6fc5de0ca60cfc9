/* A recipe names one compiled program: a family of kernels, specialised for a formula, dtypes, casts and ways
   of access. Shapes, strides and addresses are not in it. */
#pragma once

#include "cuda/device/device.h"
#include "cuda/kernels/arguments.h"
#include "plan/kernel.h"

enum { FH_CUDA_SETTINGS = 6, FH_CUDA_WORDS = 2, FH_CUDA_ENTRIES = 2 };

typedef struct fh_cuda_family {
    const char *name; /* its source is kernels/<name>.cuh */
    const char *entries[FH_CUDA_ENTRIES];
    const char *settings[FH_CUDA_SETTINGS], *words[FH_CUDA_WORDS]; /* the macros that they define */
} fh_cuda_family;

/* Compared as bytes, so it starts as zeros. */
typedef struct fh_cuda_recipe {
    const fh_cuda_family *family;
    const char *cub;                 /* a header of CUB's that it needs, or NULL */
    const char *word[FH_CUDA_WORDS]; /* static */
    int32_t shared_bytes;            /* dynamic */
    int16_t setting[FH_CUDA_SETTINGS];
    fh_kernel formula;
    bool looks_up; /* in `table`, in place of a formula */
    bool wide;     /* indices have 64 bits */
    uint8_t operands;
    uint8_t first_input, inputs; /* those of the formula */
    struct {
        uint8_t dtype, access;
        fh_route route; /* from an input, or to an output */
    } operand[FH_CUDA_OPERANDS];
} fh_cuda_recipe;

/* The text of its program, from malloc; NULL if memory ran out. */
char *fh_cuda_program(const fh_cuda_recipe *recipe);

/* The family's entries for this recipe, compiled at the first call and then kept. The device is current. */
aclError fh_cuda_functions(const fh_cuda_device *device, const fh_cuda_recipe *recipe,
                           const CUfunction **entries);

/* The C type of a dtype in kernels, as a word. */
const char *fh_cuda_type_name(aclDataType dtype);
