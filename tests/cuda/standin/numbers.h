/* Elements of any of the libraries' types, as complex doubles. */
#pragma once

#include <complex.h>
#include <stdint.h>

#include <library_types.h>

#include "math/simd/half.h"

static inline size_t size_of(cudaDataType type)
{
    return type == CUDA_C_64F                         ? 16
           : type == CUDA_R_64F || type == CUDA_C_32F ? 8
           : type == CUDA_R_32F                       ? 4
                                                      : 2;
}

#define EACH_WIDE_TYPE(X) \
    X(CUDA_R_32F, float) X(CUDA_R_64F, double) X(CUDA_C_32F, float complex) X(CUDA_C_64F, double complex)

static inline double complex read_number(const void *address, cudaDataType type)
{
#define READ(name, T)   \
    if (type == (name)) \
        return *(const T *)address;
    EACH_WIDE_TYPE(READ)
    uint16_t bits = *(const uint16_t *)address;
    return type == CUDA_R_16F ? f32_from_f16(bits) : f32_from_bf16(bits);
}

static inline void write_number(void *address, cudaDataType type, double complex value)
{
#define WRITE(name, T)  \
    if (type == (name)) \
        *(T *)address = (T)value;
    EACH_WIDE_TYPE(WRITE)
    if (size_of(type) == 2)
        *(uint16_t *)address = type == CUDA_R_16F ? f32_to_f16((float)value) : f32_to_bf16((float)value);
}
