"""The operators that CANN has for particular models and training loops."""

import itertools
import math

import numpy as np
import torch

from harness import Case, cases, convert, wide
from operators.linalg import epsilon, refused
from operators.product import rounded


@cases("AddLora")
def add_lora(make):
    for rows, inner, rank, width, offset, columns in (
        (5, 16, 4, 6, 2, 11),
        (70, 256, 16, 200, 0, 200),
        (0, 4, 2, 3, 0, 3),
    ):
        for with_down in True, False:
            y, x = (
                make.tensor((rows, columns)),
                make.tensor((rows, inner if with_down else rank), low=-1, high=1),
            )
            up, down = make.tensor((3, 2, width, rank)), make.tensor((3, 2, rank, inner), low=-1, high=1)
            indices = make.tensor((rows,), "i32", 0, 2)
            hidden = torch.einsum("bh,brh->br", wide(x), wide(down)[indices, 1]) if with_down else wide(x)
            expected = wide(y)
            expected[:, offset : offset + width] += 0.25 * torch.einsum(
                "br,bwr->bw", hidden, wide(up)[indices, 1]
            )
            options = [1, 0.25, offset, make.choice([width, -1])]
            yield Case(
                [y, x, up, indices, down if with_down else None, *options],
                expected,
                out="f16",
                ulps=0.5,
                atol=1e-4,
            )
    y, x, up, indices = (
        make.tensor((2, 5)),
        make.tensor((2, 4)),
        make.tensor((3, 2, 3, 4)),
        convert([0, 2], "i32"),
    )
    for bad in -1, 3:
        yield refused(
            [y, x, up, convert([0, bad], "i32"), None, 0, 1.0, 0, 3], y, naming="indices", at_run=True
        )
    for options, naming in [
        ([None, 2, 1.0, 0, 3], "layerIdx"),
        ([None, 0, 1.0, 3, 3], "yOffset"),
        ([None, 0, 1.0, 0, 4], "ySliceSize"),
        ([up, 0, 1.0, 0, 3], "weightAOptional"),
    ]:
        yield refused([y, x, up, indices, *options], y, naming=naming)
    yield refused([y, y, up, indices, None, 0, 1.0, 0, 3], y, naming="x has")


@cases("AmpUpdateScale")
def update_scale(make):
    largest = float(torch.finfo(make.tensor(()).dtype).max)
    for scale, steps, found, expected in [
        (8, 0, 0, (8, 1)),
        (8, 2, 0, (24, 0)),
        (8, 5, 0, (8, 6)),
        (8, 2, 1, (2, 0)),
        (8, 1, math.nan, (2, 0)),
        (largest, 2, 0, (largest, 0)),
    ]:
        given = [convert([scale], make.dtype), convert([steps], "i32"), convert([found], make.dtype)]
        yield Case([*given, 3.0, 0.25, 3], convert(expected[:1], make.dtype), convert(expected[1:], "i32"))
    yield refused([*given, 2.0, 0.5, 0], *given[:2], naming="growthInterval")
    yield refused([make.tensor((2,)), *given[1:], 2.0, 0.5, 1], *given[:2], naming="currentScale")


def exp_segsum(x):
    lower = torch.ones(x.shape[-1], x.shape[-1]).tril().bool()
    terms = x.unsqueeze(-1).expand(*x.shape, x.shape[-1]).masked_fill(lower.T, 0)
    return terms.cumsum(-2).exp().masked_fill(~lower, 0)


SEGMENTS = [(2, 3, 7), (1,), (3, 1, 5, 100), (150,), (0, 4), (2, 0)]


@cases("ExpSegsum")
def segsum(make):
    for shape in SEGMENTS:
        x = make.tensor(shape, low=-1, high=0.5)
        yield Case([x], exp_segsum(wide(x)), out=make.dtype, ulps=2 if make.dtype == "f64" else 0.51)
    x = convert([1, math.log(2), -math.inf, 0, 1], make.dtype)
    yield Case([x], exp_segsum(wide(x)), out=make.dtype, ulps=2)
    yield refused([make.tensor(())], x, naming="self")


@cases("ExpSegsumBackward")
def segsum_backward(make):
    for shape in SEGMENTS:
        result = convert(exp_segsum(wide(make.tensor(shape, low=-1, high=0.5))), make.dtype)
        grad = make.tensor(result.shape)
        # The derivative of exp is its result, which leaves a linear map of the input.
        zeros = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
        terms = wide(grad) * wide(result)
        expected, scale = (torch.autograd.grad(exp_segsum(zeros), zeros, t)[0] for t in (terms, terms.abs()))
        yield Case([grad, result], expected, **rounded(make, 8, scale))
    x = make.tensor((2, 3))
    yield refused([x, x], x[0], naming="gradOutput")
    yield refused([make.tensor((2, 2)), x], x[0], naming="gradSelf")


@cases("GroupedBiasAddGrad", "GroupedBiasAddGradV2")
def grouped_sums(make):
    for are_sizes in [False, True] if make.name.endswith("V2") else [False]:
        mode = [int(are_sizes)] * make.name.endswith("V2")
        for sizes, spare, columns in (
            ([2, 0, 3], 0, 5),
            ([0, 700, 1, 500], 4, 130),
            ([0, 0], 0, 3),
            ([1], 0, 0),
            ([16, 32, 1, 1, 14], 20, 2),
        ):
            x = make.tensor((sum(sizes) + spare, columns))
            groups = convert(
                sizes if are_sizes else list(itertools.accumulate(sizes)), make.choice(["i32", "i64"])
            )
            parts = wide(x).split([*sizes, spare])[:-1]
            expected, scale = (
                torch.stack([f(part).sum(0) for part in parts]) for f in (torch.clone, torch.abs)
            )
            yield Case([x, groups, *mode], expected, **rounded(make, 4, scale))
        x = convert([[math.nan], *[[1]] * 98, [math.inf]], make.dtype)
        groups = convert([1, 98, 1] if are_sizes else [1, 99, 100], "i32")
        yield Case([x, groups, *mode], convert([[math.nan], [98], [math.inf]], make.dtype))
        x = make.tensor((3, 20, 4))
        yield Case([x, None, *mode], wide(x).sum(1), **rounded(make, 2, wide(x).abs().sum(1)))
        for bad in [2, -1], [1, 21], [2**63 - 1] * 2:
            yield refused(
                [x[0], convert(bad, "i64"), *mode], x[0, :2], naming="groupIdxOptional", at_run=True
            )
        yield refused([x[0], None, *mode], x[0], naming="gradY")
    if mode:
        yield refused([x, None, 2], x[0], naming="groupIdxType")


@cases("PrecisionCompare")
def precision_compare(make):
    same, different = convert(0, "u32"), convert(503, "u32")
    for shape in (3, 500), (), (0,):
        x = make.bits(shape)
        yield Case([x, x.clone()], same)
        if x.numel():
            x = make.tensor(shape, low=1)
            y = x.clone()
            y.view(-1)[-1] *= 1 + epsilon(make.dtype)
            yield Case([x, y], different)
    yield Case([convert(0.0, make.dtype), convert(-0.0, make.dtype)], different)
    yield refused([make.tensor((2,)), make.tensor((3,))], same, naming="realdata")
    yield refused([make.tensor((2,), "f16"), make.tensor((2,), "f32")], same, naming="realdata")


@cases("SignBitsPack")
def pack_signs(make):
    x = convert([5, 4, 3, 2, 0, -1, -2, 4, 3, 2, 1, -0.0, -1, -2], make.dtype)
    yield Case([x, 2], convert([[159], [15]], "u8"))
    for length, rows in (8, 1), (1021, 4), (0, 1):
        x = make.tensor((length,))
        yield Case(
            [x, rows],
            convert(np.packbits(x.numpy() >= 0, bitorder="little"), "u8").view(rows, -(-length // 8) // rows),
        )
    out = make.empty((2, 1), "u8")
    for size in 0, 3:
        yield refused([make.tensor((16,)), size], out, naming="size")
    yield refused([make.tensor((2, 8)), 2], out, naming="self")


@cases("SignBitsUnpack", over="out")
def unpack_signs(make):
    for length, rows in (2, 2), (300, 32), (0, 1):
        x = make.bits((length,), "u8")
        signs = 2.0 * np.unpackbits(x.numpy(), bitorder="little") - 1
        yield Case([x, rows, make.dtype], convert(signs, make.dtype).view(rows, 8 * length // rows))
    x, out = make.bits((2,), "u8"), make.empty((2, 8))
    yield refused([x, 3, make.dtype], out, naming="size")
    yield refused([x, 2, "i32"], out, naming="dtype")


def balanced(cost, tolerance):
    matrix, (rows, columns) = cost.exp(), cost.shape
    of_columns, change = torch.ones(columns, dtype=cost.dtype), math.inf
    while change > tolerance:
        of_rows = 1 / rows / (matrix @ of_columns + 1e-8)
        before, of_columns = of_columns, 1 / columns / (of_rows @ matrix + 1e-8)
        change = (before - of_columns).abs().mean()
    return of_rows[:, None] * matrix * of_columns


def transport_plan(cost):
    """Where the iteration must end: the scaling of exp(cost) with uniform sums, by Newton's method."""
    rows, columns = cost.shape
    wanted = torch.tensor([1 / rows] * rows + [1 / columns] * columns, dtype=cost.dtype)
    logarithms = torch.cat([-cost.logsumexp(1) - math.log(rows), cost.new_zeros(columns)])
    for _ in range(100):
        plan = (cost + logarithms[:rows, None] + logarithms[rows:]).exp()
        sums = torch.cat([plan.sum(1), plan.sum(0)])
        hessian = sums.diag()
        hessian[:rows, rows:], hessian[rows:, :rows] = plan, plan.T
        step = torch.linalg.solve(hessian[1:, 1:], (wanted - sums)[1:])  # the first factor is free
        logarithms[1:] += step / max(1, step.abs().max())
    assert (sums - wanted).abs().max() < 1e-14
    return plan


@cases("Sinkhorn")
def sinkhorn(make):
    for shape in (6, 4), (40, 9):
        x = convert(wide(make.tensor(shape)).tanh().tolist(), make.dtype)
        yield Case([x, 1e-6], transport_plan(wide(x)), out=make.dtype, ulps=0.5, rtol=1e-5)
    # Where it stops early, only the documented rounds say what comes out.
    for shape, tolerance in ((6, 4), None), ((300, 16), 1e-6), ((1, 1), 0.5), ((3, 40), 1e3):
        x = make.tensor(shape)
        yield Case([x, tolerance], balanced(wide(x), tolerance or 1e-4), out=make.dtype, ulps=0.5, rtol=1e-13)
    yield Case([make.tensor((0, 3)), None], make.empty((0, 3)))
    x = convert([[0, math.nan], [1, 2]], make.dtype)
    yield Case([x, None], x * math.nan)
    x = convert([[0, 0], [-math.inf, 0]], make.dtype)  # its factors drift apart for ever
    yield refused([x, 0.0], x, naming="convergence", at_run=True)
    yield refused([x, -1.0], x, naming="tol")
    yield refused([x[0], None], x[0], naming="cost")


@cases("TransformBiasRescaleQkv")
def split_qkv(make):
    for batch, tokens, heads, size in (2, 5, 3, 4), (1, 40, 2, 50), (0, 3, 1, 2):
        qkv, bias = make.tensor((batch, tokens, 3 * heads * size)), make.tensor((3 * heads * size,))
        q, k, v = (wide(qkv) + wide(bias)).view(batch, tokens, 3, heads, size).permute(2, 0, 3, 1, 4)
        yield Case([qkv, bias, heads], q / math.sqrt(size), k, v, **rounded(make, 3))
    for heads in 0, 4:
        yield refused([qkv, bias, heads], q, k, v, out=make.dtype, naming="numHeads")
    yield refused([qkv, bias[1:], 1], q, k, v, out=make.dtype, naming="qkvBias")
