/* How a function is declared to the accuracy tool: FUNCTION(cos, "aclnnCos", LIBM(cos), .usual = {-10, 10}).
 */
#pragma once

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include <mpc.h>
#include <mpfr.h>

/* Bits of every MPFR number: enough to round any 16-bit result, even beside a tie. */
enum { PRECISION = 192, MAX_THRESHOLDS = 16, MAX_ATTRIBUTES = 8 };

typedef long double complex wide_complex;

/* The arguments of one evaluation. Real ones have no imaginary part. */
typedef struct point {
    double complex x, y;
} point;

typedef struct function {
    const char *name;
    const char *operator_name; /* a function whose operator is not in the table is skipped */

    /* One of these four pairs. `exact` decides every reported error. `wide` only picks the inputs worth
       showing to it, so it may be inaccurate in rare places; it also defines complex special values. */
    int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    long double (*wide)(long double);
    int (*exact2)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    long double (*wide2)(long double, long double);
    int (*complex_exact)(mpc_ptr, mpc_srcptr, mpc_rnd_t);
    wide_complex (*complex_wide)(wide_complex);
    int (*complex_exact2)(mpc_ptr, mpc_srcptr, mpc_srcptr, mpc_rnd_t);
    wide_complex (*complex_wide2)(wide_complex, wide_complex);

    /* Optional, to hasten the sweep over f32: `wide` in f64, and its values at first + i * step. */
    double (*fast)(double);
    void (*progression)(double first, double step, int count, double *values);

    /* Where samples go. Those of a complex number apply to each part. */
    double usual[2], usual_y[2];       /* sampled densely; usual_y defaults to usual */
    double domain[2];                  /* most samples of x stay inside; the default is everything */
    double thresholds[MAX_THRESHOLDS]; /* sampled on both sides, with both signs */
    double period;                     /* so are the multiples of this */
    /* Turns an ordinary sample into a hard one, given a uniform number in [0, 1). Applied to a quarter. */
    point (*harden)(point p, double uniform);

    double bound;                 /* errors stay under it; the default is 1 ULP, or 2 if complex */
    double half_bound;            /* for f16 and bf16; by default one argument must round correctly */
    double (*magnitude)(point p); /* the ULP is that of this, where the result is smaller */
    bool (*covers)(point p);      /* the inputs that the bound is promised for; by default all */
    const char *note;             /* for the page; must explain those two */
    bool special_by_kind;         /* as in Annex G's division, any zero will do for a zero, and so on */

    double attributes[MAX_ATTRIBUTES]; /* the operator's parameters that are not tensors, in order */
    bool real_result;                  /* complex in, real out */
    bool real_arguments;               /* the parts of x are passed as two real tensors */
    bool stacked_arguments;            /* x and y are passed as the halves of one tensor */
} function;

void declare_function(const function *f);

#define FUNCTION(id, ...) FUNCTION_AT(__LINE__, #id, __VA_ARGS__)
#define FUNCTION_AT(line, ...) FUNCTION_NAMED(line, __VA_ARGS__)
#define FUNCTION_NAMED(line, id, ...)                                                  \
    __attribute__((constructor)) static void declare_##line(void)                      \
    {                                                                                  \
        static const function declared = {.name = (id), .operator_name = __VA_ARGS__}; \
        declare_function(&declared);                                                   \
    }

/* The references of a function that MPFR or MPC and the C library both know by this name. */
#define LIBM(name) .exact = mpfr_##name, .wide = name##l, .fast = (name)
#define LIBM2(name) .exact2 = mpfr_##name, .wide2 = name##l
#define LIBM_COMPLEX(name) .complex_exact = mpc_##name, .complex_wide = c##name##l

/* For the loops that run 2^32 times. */
#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

/* A temporary for references that take several steps. */
#define TEMPORARY(name) MPFR_DECL_INIT(name, PRECISION)
