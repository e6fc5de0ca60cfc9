"""Evenly spaced points and the edges of bins, against exact fractions."""

from fractions import Fraction

import gmpy2
import numpy as np
import pytest
import torch

from harness import run


def exact_points(start, end, steps):
    """Fraction rounds correctly to f64."""
    return [
        float(Fraction(start) + (Fraction(end) - Fraction(start)) * k / (steps - 1)) for k in range(steps)
    ]


def linspace(start, end, steps, dtype):
    return run("Linspace", [start, end, steps], torch.empty(steps, dtype=dtype))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_linspace_meets_zero(dtype):
    assert linspace(-1, 1, 7, dtype)[3] == 0
    assert linspace(-0.1, 0.2, 301, dtype)[100] == 0


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int32])
def test_linspace_meets_whole_numbers(dtype):
    for parts in 3, 7, 49, 103:
        assert linspace(-9, 5, 14 * parts + 1, dtype)[::parts].tolist() == list(range(-9, 6))


def test_linspace_is_the_exact_point_rounded(seed):
    random = np.random.default_rng(seed)
    for scale in [1.0, 1e-30, 1e30, 1e-300, 1e-318, 1.7e308] * 8:
        start, end = (random.uniform(-1, 1, 2) * scale * [1, random.choice([1, 1e-3, 1e-25])]).tolist()
        steps = int(random.integers(2, 200))
        for ends in (start, end), (end, start), (start, -start):
            expected = np.array(exact_points(*ends, steps))
            found = linspace(*ends, steps, torch.float64).numpy()
            # A tie may go either way, so only most of the points are the nearest.
            assert (abs(found - expected) <= np.spacing(abs(expected))).all()
            assert (found == expected).mean() > 0.7 and (found[0], found[-1]) == ends
            assert np.array_equal(linspace(*ends, steps, torch.float32), expected.astype(np.float32))


def test_logspace_meets_whole_powers():
    found = run("LogSpace", [-3, 4, 7 * 21 + 1, 10.0], torch.empty(148))
    assert torch.equal(found[::21], torch.tensor([1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4]))


def test_logspace_is_the_power_of_the_exact_point(seed):
    random = np.random.default_rng(seed)
    for base in 10.0, 2.0, 0.3:
        start, end = random.uniform(-300, 300, 2).tolist()
        found = run("LogSpace", [start, end, 100, base], torch.empty(100).double()).tolist()
        with gmpy2.context(precision=200):
            for k, power in enumerate(found):
                exponent = start + (gmpy2.mpfr(end) - start) * k / 99
                assert abs(power - gmpy2.mpfr(base) ** exponent) <= 1.1 * np.spacing(power)


def test_arange_counts_at_both_ends_of_the_range():
    big = 2.0**1022
    assert run("Arange", [-3 * big, 3 * big, big], torch.empty(6).double()).tolist() == [
        k * big for k in range(-3, 3)
    ]
    assert run("Arange", [0.0, 1e-300, 1e300], torch.empty(1).double()).tolist() == [0]


def histc(values, bins, low, high):
    return run("Histc", [values, bins, low, high], torch.empty(bins, dtype=values.dtype))


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_histc_takes_its_bounds_in_the_dtype_of_the_data(dtype):
    assert histc(torch.tensor([0.1, 0.2, 0.3], dtype=dtype), 3, 0.1, 0.3).tolist() == [1, 1, 1]


def test_histc_of_a_tiny_range():
    assert histc(torch.tensor([5e-6]), 1000, 0, 1e-5)[500] == 1


def test_histc_of_the_whole_range():
    assert histc(torch.tensor([-3e38, -1, 0, 3e38]), 2, -1.7e308, 1.7e308).tolist() == [2, 2]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_an_edge_is_the_first_value_of_its_bin(dtype, seed):
    random = np.random.default_rng(seed)
    for bins in 1, 7, 10, 100:
        low, high = (float(np.float16(x)) for x in (random.uniform(-3, 0), random.uniform(1, 3)))
        edges = np.array(exact_points(low, high, bins + 1)).astype(dtype)
        for values in edges[:-1], np.nextafter(edges[1:], dtype(-np.inf)):
            assert histc(torch.from_numpy(values), bins, low, high).tolist() == [1] * bins
