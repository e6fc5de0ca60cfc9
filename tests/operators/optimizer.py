"""The steps of optimisers."""

import math

import torch

from harness import INVALID_PARAMETER, Case, cases, convert, kind, wide
from harness.dtypes import FLOAT

SHAPES = [(7, 67), (), (0, 3), (2100,)]


@cases("ApplyAdamWV2")
def adamw(make):
    numbers = torch.tensor([0.01, 0.9, 0.999, 0.1, 1e-8]).tolist()
    options = dict(zip(["lr", "beta1", "beta2", "weight_decay", "eps"], numbers, strict=True))
    for shape, before in zip(SHAPES, (0, 1, 5, 2000), strict=True):
        for amsgrad, maximize in [(False, False), (True, False), (False, True)]:
            state = [make.tensor(shape), make.tensor(shape), *(make.tensor(shape, low=0.5) for _ in range(2))]
            g, step = make.tensor(shape), torch.tensor(float(before))
            p, m, v, largest = map(wide, state)
            torch._fused_adamw_(
                [p],
                [wide(g)],
                [m],
                [v],
                [largest] * amsgrad,
                [step + 1],
                **options,
                amsgrad=amsgrad,
                maximize=maximize,
            )
            arguments = [*state[:3], state[3] if amsgrad else None, g, step, *numbers, amsgrad, maximize]
            yield Case(arguments, p, m, v, largest if amsgrad else None, compute=make.dtype, ulps=2, scale=4)
    yield Case([*arguments[:-2], True, False], p, m, v, None, refused=INVALID_PARAMETER, naming="amsgrad")


UPDATES = {
    "ForeachAddScalarV2": (1, lambda s, x: x + s),
    "ForeachAddListV2": (2, lambda s, x, y: x + s * y),
    "ForeachAddcmulScalarV2": (3, lambda s, x, y, z: x + s * y * z),
}


@cases(*UPDATES)
def updates(make):
    count, formula = UPDATES[make.name]
    exact = kind(make.dtype) < FLOAT
    for scalar in [True] if make.dtype == "bool" else [1, 3] if exact else [1.0, -0.375]:
        lists = [[make.tensor(shape) for shape in SHAPES] for _ in range(count)]
        expected = [formula(scalar, *map(wide, members)) for members in zip(*lists, strict=True)]
        bounds = {} if exact else {"compute": make.dtype, "ulps": 1, "scale": 16}
        yield Case([*lists, scalar], expected, out=make.dtype, **bounds)
    yield Case([*lists, scalar], expected[1:], out=make.dtype, refused=INVALID_PARAMETER, naming="members")


@cases("ForeachNonFiniteCheckAndUnscale")
def unscale(make):
    for spoiler, found in [(1, 0.0), (1, 1.0), (math.inf, 0.0), (-math.inf, 0.0), (math.nan, 0.0)]:
        members = [make.tensor(shape) for shape in SHAPES]
        members[make.choice([0, 1, 3])].view(-1)[-1] = spoiler
        expected = [convert(wide(member) / 8, make.dtype) for member in members]
        flag = torch.tensor([1.0 if found or spoiler != 1 else 0.0])
        yield Case([members, torch.tensor([found]), torch.tensor([0.125])], expected, flag)
