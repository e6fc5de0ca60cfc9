"""Philox4x32-10 in NumPy, as the reference for the library's random words."""

import numpy as np

LOW = np.uint64(0xFFFFFFFF)


def philox(counter, key):
    x0, x1, x2, x3 = (np.asarray(word, np.uint64) for word in counter)
    k0, k1 = key
    for _ in range(10):
        p0, p1 = x0 * np.uint64(0xD2511F53), x2 * np.uint64(0xCD9E8D57)
        x0, x1, x2, x3 = p1 >> 32 ^ x1 ^ np.uint64(k0), p1 & LOW, p0 >> 32 ^ x3 ^ np.uint64(k1), p0 & LOW
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return np.stack([x0, x1, x2, x3], -1).astype(np.uint32)


def words(seed, offset, count, dtype, series=0):
    size = np.dtype(dtype).itemsize
    blocks = np.arange(count * size // 16 + 1) + (series << 48) * size // 16
    counter = np.broadcast_arrays(offset % 2**32, offset >> 32, blocks % 2**32, blocks >> 32)
    return philox(counter, (seed % 2**32, seed >> 32)).ravel().view(dtype)[:count]
