/* NVIDIA's libraries are loaded at run time, and the little that is used of each is declared here, so that
   Foothill builds and runs without them. tests/cuda/declarations.c compares that with NVIDIA's headers.

   A library's functions are a list of X(name, suffix of its symbol, parameters), and all return a status.
   Its constants are a list of X(name, value), and get the prefix FH_. Enums are passed as unsigned. */
#pragma once

#include <stdatomic.h>

#include "acl/acl_base.h"

#define FH_FUNCTION_MEMBER(name, suffix, parameters) unsigned(*name) parameters;
#define FH_FUNCTION_SYMBOL(name, suffix, parameters) #name #suffix "\0"
#define FH_CONSTANT(name, value) FH_##name = (value),

typedef struct fh_cuda_library {
    const char *file;
    const char *symbols; /* from FH_FUNCTION_SYMBOL */
    void *functions;     /* a struct of FH_FUNCTION_MEMBER */
    _Atomic bool loaded;
} fh_cuda_library;

/* Looks in $CUDA_HOME/lib64, then where the loader does. NULL if it is in neither. */
void *fh_cuda_open_library(const char *file);

/* Opens it and finds its functions. Cheap once it has succeeded. A copy that the process has loaded already
   comes first: a second would bind to the first one's dependencies, as cuBLAS does to cuBLASLt. */
aclError fh_cuda_load(fh_cuda_library *library, aclError failure);

/* The same for a library that must match the toolkit's headers, and shares nothing with other copies. */
aclError fh_cuda_load_from_toolkit(fh_cuda_library *library, aclError failure);

/* $CUDA_HOME, by default /usr/local/cuda. */
const char *fh_cuda_toolkit(void);
