"""Affine grids, against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
import torch

from harness import run


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("cells", [(3, 7), (4, 10), (3, 4, 7)])
def test_a_grid_is_its_exact_points_rounded(dtype, align, cells, seed):
    random, axes = np.random.default_rng(seed), len(cells)
    whole = random.integers(-3, 4, (6, axes, axes + 1))
    theta = np.concatenate([whole, whole * 0.1, random.normal(size=whole.shape)]).astype(dtype)
    centres = [[Fraction(2 * k + 1 - n, n - align) for k in range(n)] for n in cells]
    points = np.stack([*np.meshgrid(*centres, indexing="ij")[::-1], np.ones(cells, object)], -1)
    expected = np.stack([points @ np.vectorize(Fraction)(t.T.astype(object)) for t in theta])
    rounded = expected.astype(dtype)
    found = run(
        "AffineGrid", [torch.from_numpy(theta), [len(theta), 1, *cells], align], torch.from_numpy(rounded)
    )
    assert (
        abs(found.numpy() - rounded) <= np.spacing(abs(rounded)) * (rounded.astype(object) != expected)
    ).all()
