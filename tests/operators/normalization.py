"""Softmax, norms and normalisation layers."""

import math

import torch

from harness import INVALID_PARAMETER, Case, cases, convert, wide
from operators.reduce import requests

INF, EPSILON = math.inf, 1e-5

# Shapes with the number of dimensions that make a row: short rows, strips of them, and rows of many pieces.
ROWS = [
    ((3, 5), 1),
    ((150, 16), 1),
    ((2, 3, 67), 1),
    ((4, 5, 9), 2),
    ((2, 2053), 1),
    ((17001,), 1),
    ((0, 20), 1),
]


def both_layouts(arguments, *expected, **bounds):
    """Dense rows and other views take different paths."""
    for views in (False, True):
        yield Case(arguments, *expected, views=views, **bounds)


@cases("Softmax")
def softmax(make):
    layouts = [(shape, -1) for shape, _ in ROWS] + [((20, 33), 0), ((), 0), ((3, 20, 1), 1), ((3, 0), 1)]
    for shape, dim in layouts:
        x = make.tensor(shape)
        if x.numel() > 1:
            x.view(-1)[make.integer(0, x.numel() - 1)] = -INF
        exact = wide(x).exp() / wide(x).exp().sum(dim, True)
        # The difference from the maximum is rounded, by up to 4 ULP of the result.
        yield from both_layouts([x, dim], exact, out=make.dtype, compute=make.dtype, ulps=8)
    x = torch.zeros(6, 67)
    x[0], x[1, 66], x[2, 5], x[3, 1:], x[4, 1:], x[5] = -INF, INF, math.nan, -INF, -96, 60000
    x = convert(x, make.dtype)
    yield from both_layouts([x, 1], wide(x).softmax(1), out=make.dtype, ulps=2)
    yield Case([x, 2], x, refused=INVALID_PARAMETER, naming="dim")


@cases("SoftmaxCrossEntropyWithLogits")
def cross_entropy(make):
    for shape in [(5, 3), (3, 300), (70, 20), (0, 4), (4, 0)]:
        x, labels = make.tensor(shape), make.tensor(shape, low=0, high=1)
        loss = -(wide(labels) * wide(x).log_softmax(1)).sum(1)
        yield Case([x, labels], loss, wide(x).softmax(1) - wide(labels), out=make.dtype, ulps=4, scale=1)
    outputs = make.empty((4,)), make.empty((4, 0))
    yield Case([x, make.tensor((4, 2))], *outputs, refused=INVALID_PARAMETER, naming="labels")


@cases("Norm")
def norm(make):
    orders = [2, 1, 0, INF, -INF, 3, 0.5, -1.5]
    for n, (shape, dims, keep, meant) in enumerate(requests(make)):
        x, p = make.tensor(shape), orders[n % len(orders)]
        x.view(-1)[0] = 0
        expected = torch.linalg.vector_norm(wide(x), p, meant or None, keep)
        yield Case(
            [x, float(p), dims, keep],
            expected,
            out=make.choice([make.dtype, "f32"]),
            compute=make.dtype,
            ulps=2,
            rtol=1e-14,
        )
    yield Case([make.tensor((2, 0)), INF, [1], False], torch.zeros(2), out=make.dtype)
    if make.dtype == "f32":
        yield Case([torch.tensor([3.0, 4.0]) * 2.0**100, 2.0, [0], False], torch.tensor(5 * 2.0**100))


@cases("LinalgVectorNorm")
def vector_norm(make):
    for case in norm(make):
        dtype = case.out[0] or "f32"
        yield Case(
            [*case.arguments, dtype], *case.expected, out=dtype, compute=make.dtype, ulps=2, rtol=1e-14
        )


def standardized(x, dims):
    """The result of a layer norm without weights, its mean and its rstd."""
    mean = wide(x).mean(dims, True)
    rstd = ((wide(x) - mean).square().mean(dims, True) + EPSILON).rsqrt()
    return (wide(x) - mean) * rstd, mean, rstd


def weighted(y, weight, bias, shape):
    y = y if weight is None else y * wide(weight).view(shape)
    return y if bias is None else y + wide(bias).view(shape)


def factors(make, shape):
    return [make.choice([None, make.tensor(shape), make.tensor(shape, "f32")]) for _ in range(2)]


@cases("LayerNorm", "FastLayerNorm")
def layer_norm(make):
    for shape, rank in ROWS:
        x, row = make.tensor(shape), shape[-rank:]
        weight, bias = factors(make, row)
        y, *statistics = standardized(x, list(range(-rank, 0)))
        expected = [weighted(y, weight, bias, row), *make.choice([statistics, [None, None]])]
        arguments = [x, list(row), weight, bias, EPSILON]
        yield from both_layouts(arguments, *expected, out=make.dtype, compute=make.dtype, ulps=4, scale=4)
    if make.dtype == "f32":
        x = make.tensor((3, 1000), low=9996, high=10004)
        y = standardized(x, [1])[0]
        yield from both_layouts([x, [1000], None, None, EPSILON], y, None, None, out="f32", atol=3e-4)
    x = make.tensor((2, 3))
    for arguments, naming in [
        ([[2], None], "normalizedShape"),
        ([[], None], "normalizedShape"),
        ([[3], x], "weight"),
    ]:
        yield Case([x, *arguments, None, EPSILON], x, None, None, refused=INVALID_PARAMETER, naming=naming)


@cases("GroupNorm")
def group_norm(make):
    for shape, groups in [
        ((2, 6, 5, 7), 3),
        ((3, 4, 3), 2),
        ((2, 40), 2),
        ((1, 2, 2100), 1),
        ((2, 140, 33), 2),
        ((2, 3, 20), 3),
    ]:
        x, (batch, channels), area = make.tensor(shape), shape[:2], math.prod(shape[2:])
        weight, bias = factors(make, (channels,))
        y, mean, rstd = standardized(x.view(batch, groups, -1), [2])
        y = weighted(y.view(batch, channels, area), weight, bias, (channels, 1)).view(shape)
        arguments, expected = (
            [x, weight, bias, batch, channels, area, groups, EPSILON],
            [y, mean[..., 0], rstd[..., 0]],
        )
        yield from both_layouts(arguments, *expected, out=make.dtype, compute=make.dtype, ulps=4, scale=4)
    for sizes, naming in [([2, 3, 20, 2], "group"), ([2, 3, 20, 0], "group"), ([2, 3, 1 << 62, 3], "HxW")]:
        yield Case(
            [x, None, None, *sizes, EPSILON],
            *expected,
            out=make.dtype,
            refused=INVALID_PARAMETER,
            naming=naming,
        )


@cases("RmsNorm", "AddRmsNorm")
def rms_norm(make):
    adds = make.name == "AddRmsNorm"
    for shape, rank in ROWS:
        inputs, gamma = [make.tensor(shape) for _ in range(1 + adds)], make.tensor(shape[-rank:])
        x = sum(inputs)
        rstd = (wide(x).square().mean(list(range(-rank, 0)), True) + EPSILON).rsqrt()
        expected = [wide(x) * rstd * wide(gamma), make.choice([rstd, rstd.view(shape[:-rank])]), *[x] * adds]
        out = [make.dtype, "f64" if make.dtype == "f64" else "f32", make.dtype][: 2 + adds]
        yield from both_layouts([*inputs, gamma, EPSILON], *expected, out=out, compute=make.dtype, ulps=4)
    yield Case(
        [*inputs, make.tensor((3,)), EPSILON], *expected, out=out, refused=INVALID_PARAMETER, naming="gamma"
    )
