/* One lane of an NVIDIA GPU. portable.h says what each operation does. */
#pragma once

#define __auto_type auto

/* What GCC has built in, and NVRTC under other names. */
#ifdef __CUDACC_RTC__
template <class T> __device__ T fh_by_value(T);
#define __typeof__(...) decltype(fh_by_value(__VA_ARGS__))
#define __builtin_abs abs
#define __builtin_clz __clz
#define __builtin_clzll __clzll
#define __builtin_copysign(x, sign) copysign((double)(x), (double)(sign))
#define __builtin_copysignf copysignf
#define __builtin_fabs fabs
#define __builtin_fabsf fabsf
#define __builtin_floor floor
#define __builtin_floorf floorf
#define __builtin_fma __fma_rn
#define __builtin_fmaf __fmaf_rn
#define __builtin_memcpy memcpy
#define __builtin_rint rint
#define __builtin_rintf rintf
#define __builtin_sqrt __dsqrt_rn
#define __builtin_sqrtf __fsqrt_rn
#define __builtin_trunc trunc
#define __builtin_truncf truncf
#define __builtin_huge_valf() __builtin_bit_cast(float, 0x7f800000U)
#define __builtin_huge_val() __builtin_bit_cast(double, 0x7ff0000000000000ULL)
#define __builtin_nanf(tag) __builtin_bit_cast(float, 0x7fc00000U)
#define __builtin_nan(tag) __builtin_bit_cast(double, 0x7ff8000000000000ULL)
#endif

#define isa_f32_select(mask, a, b) fh_choose(mask, a, b)
#define isa_f64_select(mask, a, b) fh_choose(mask, a, b)
template <class Mask, class T> FH_INLINE T fh_choose(Mask mask, T a, T b)
{
    return mask ? a : b;
}

#if __CUDA_ARCH__ >= 800
#define FH_CONVERSION(name, To, to, From, from, instruction) \
    FH_INLINE To name(From x)                                \
    {                                                        \
        To y;                                                \
        asm(instruction " %0, %1;" : "=" to(y) : from(x));   \
        return y;                                            \
    }
FH_CONVERSION(cuda_f32_from_f16, float, "f", uint16_t, "h", "cvt.f32.f16")
FH_CONVERSION(cuda_f32_to_f16, uint16_t, "h", float, "f", "cvt.rn.f16.f32")
FH_CONVERSION(cuda_f32_to_bf16, uint16_t, "h", float, "f", "cvt.rn.bf16.f32")
#undef FH_CONVERSION
#define isa_f32_from_f16 cuda_f32_from_f16
#define isa_f32_to_f16 cuda_f32_to_f16
#define isa_f32_to_bf16 cuda_f32_to_bf16
#endif
