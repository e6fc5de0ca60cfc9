"""Losses of each prediction and its target, and their gradients."""

import torch
from torch.nn import functional

from harness import INVALID_PARAMETER, Case, cases, wide

REDUCTIONS = ["none", "mean", "sum"]
SHAPES = [(7, 67), (), (3, 1, 300), (0, 3)]


def plain(function):
    """Makes the inputs of a loss: its tensors, the arguments after the reduction, and PyTorch's function."""
    return lambda make, shape: ([make.tensor(shape), make.tensor(shape)], [], function)


LOSSES = {"MseLoss": plain(functional.mse_loss)}


@cases(*LOSSES, *(f"{name}Backward" for name in LOSSES))
def losses(make):
    name = make.name.removesuffix("Backward")
    for shape in SHAPES:
        for mode, reduction in enumerate(REDUCTIONS):
            tensors, options, function = LOSSES[name](make, shape)
            x, *others = (t if t is None else wide(t) for t in tensors)
            expected = function(x.requires_grad_(), *others, reduction=reduction)
            arguments = [*tensors, mode, *options]
            if name != make.name:
                arguments = [make.tensor(expected.shape), *arguments]
                (expected,) = torch.autograd.grad(expected, x, wide(arguments[0]))
            yield Case(arguments, expected.detach(), out=make.dtype, compute=make.dtype, ulps=2, rtol=1e-14)
    arguments[-1 - len(options)] = 3
    yield Case(arguments, expected.detach(), out=make.dtype, refused=INVALID_PARAMETER, naming="reduction")


@cases("MseLoss")
def a_mean_outlasts_the_overflow_of_a_term(make):
    if make.dtype == "f32":
        x = torch.tensor([2.0**64, 0, 0, 0])
        yield Case([x, torch.zeros(4), 1], torch.tensor(2.0**126))
