"""Running sums, products and extremes."""

import math

import torch

from harness import INVALID_PARAMETER, Case, cases, convert, wide
from operators.reduce import inexact, sprinkled


def lines(make):
    """Yields a shape and a dimension of it."""
    yield from [
        ((3, 2100), 1),
        ((21, 70), 0),
        ((150, 3), -1),
        ((150, 3), 0),
        ((), 0),
        ((0, 3), 1),
        ((3, 0), 1),
    ]
    for _ in range(4):
        shape = make.shape(make.integer(1, 8))
        yield shape, make.integer(-len(shape), len(shape) - 1)
    if make.dtype == "f32":
        yield (40, 2100), 0


def running_sum(arguments, terms, dim, dtype, finish=lambda x: x):
    total = finish(terms.cumsum(dim))
    if not inexact(dtype):
        return Case(arguments, convert(total, dtype))
    error = 1e-15 * float(terms.abs().sum(dim).max()) if terms.numel() else 0
    return Case(arguments, total, out=dtype, ulps=0.51, atol=error)


@cases("Cumsum")
def cumsum(make):
    usual = "i64" if make.dtype == "bool" else make.dtype
    for shape, dim in lines(make):
        x, dtype = make.tensor(shape), make.choice([usual, make.choice(make.dtypes("out"))])
        yield running_sum([x, dim, dtype], wide(convert(x, dtype)), dim, dtype)
    if make.dtype == "i8":
        for shape in [((1 << 21) + 37,), ((1 << 19) + 5, 4)]:
            x = make.tensor(shape)
            yield Case([x, 0, "i8"], x.cumsum(0, dtype=torch.int8), views=False)
    x = make.tensor((2, 3))
    yield Case([x, 2, usual], make.empty((2, 3), usual), refused=INVALID_PARAMETER, naming="dim")
    yield Case([x, 0, "i16"], make.empty((2, 3), "f32"), refused=INVALID_PARAMETER, naming="out")


@cases("CumsumV2")
def cumsum_v2(make):
    for shape, dim in lines(make):
        x, exclusive, reverse = make.tensor(shape), make.integer(0, 1), make.integer(0, 1)
        turned = [dim] * reverse
        terms = wide(x).flip(turned)
        if exclusive and x.numel():
            terms = (
                terms.roll(1, dim).index_fill(dim, torch.tensor(0), 0) if shape else torch.zeros_like(terms)
            )
        yield running_sum([x, dim, exclusive, reverse], terms, dim, make.dtype, lambda y, d=turned: y.flip(d))


@cases("Cumprod", "InplaceCumprod")
def cumprod(make):
    for shape, dim in lines(make):
        x = make.tensor(shape)
        x = convert(torch.exp(wide(x) / 256) if inexact(make.dtype) else wide(x) | 1, make.dtype)
        arguments = [x, dim] if make.in_place else [x, dim, make.choice([make.dtype, -1])]
        if inexact(make.dtype):
            yield Case(arguments, wide(x).cumprod(dim), out=make.dtype, ulps=0.51, rtol=1e-14)
        else:
            yield Case(arguments, convert(wide(x).cumprod(dim), make.dtype))
    yield Case([x, 0.5, *arguments[2:]], x, refused=INVALID_PARAMETER, naming="dim")


@cases("Cummax", "Cummin")
def running_extremes(make):
    function = torch.cummax if make.name == "Cummax" else torch.cummin
    for shape, dim in lines(make):
        x = sprinkled(make, shape, make.choice([[], [math.nan] * 5, [math.inf, -math.inf] * 5]))
        values, indices = function(x, dim)
        yield Case([x, dim], values, convert(indices, make.choice(["i32", "i64"])))
