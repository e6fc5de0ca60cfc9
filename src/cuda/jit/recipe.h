/* A recipe names one compiled module: a family of kernels, specialised for a program, dtypes, casts and ways
   of access. Shapes, strides and addresses are not in it. */
#pragma once

#include "cuda/device/device.h"
#include "cuda/kernels/arguments.h"
#include "plan/program.h"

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
    bool looks_up; /* the program has an FH_ROUNDED instruction, whose results are in `table` */
    bool wide;     /* indices have 64 bits */
    uint8_t operands;
    uint8_t outputs, first_input; /* operands that take the program's results, from 0, and its first input */
    struct {
        uint8_t dtype, access;
        fh_route route; /* from an input, or to an output */
    } operand[FH_CUDA_OPERANDS];
    fh_program program; /* without results if the family has none */
} fh_cuda_recipe;

/* Its source text, from malloc; NULL if memory ran out. */
char *fh_cuda_source(const fh_cuda_recipe *recipe);

/* The family's entries for this recipe, compiled at the first call and then kept. The device is current. */
aclError fh_cuda_functions(const fh_cuda_device *device, const fh_cuda_recipe *recipe,
                           const CUfunction **entries);

/* The C type of a dtype in kernels, as a word. */
const char *fh_cuda_type_name(aclDataType dtype);
