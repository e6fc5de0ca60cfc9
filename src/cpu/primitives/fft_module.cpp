#include <cmath>
#include <new>

#include <kissfft/kissfft.hh>

#include "cpu/primitives/fft_module.h"
#include "cpu/primitives/fft_roots.h"

using tables = kissfft<double>;

/* The constructor's roots are off by several ULP, also on the axes. This member replaces them. It also makes
   room for the largest factor, so that no transform allocates. */
template <> void tables::assign(const std::size_t nfft, const bool /* inverse */)
{
    for (std::size_t j = 0; 2 * j <= nfft; j++) {
        fh_root root = fh_root_of_unity(static_cast<int64_t>(j), static_cast<int64_t>(nfft));
        _twiddles[(nfft - j) % nfft] = cpx_t(root.re, -root.im);
        _twiddles[j] = cpx_t(root.re, root.im);
    }
    _scratchbuf.resize(_stageRadix.back());
}

static void *create(int n)
{
    try {
        tables made(n, false);
        made.assign(n, false);
        return new tables(std::move(made));
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

static void destroy(void *t)
{
    delete static_cast<tables *>(t);
}

static void transform(void *t, const void *in, void *out)
{
    static_cast<tables *>(t)->transform(static_cast<const tables::cpx_t *>(in),
                                        static_cast<tables::cpx_t *>(out));
}

static void transform_real(void *t, const void *in, void *out)
{
    static_cast<tables *>(t)->transform_real(static_cast<const double *>(in),
                                             static_cast<tables::cpx_t *>(out));
}

extern "C" __attribute__((visibility("default")))
const fh_fft_module fh_fft_functions = {create, destroy, transform, transform_real};
