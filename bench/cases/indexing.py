"""Gathers, scatters, subscripts, selection, pooling and upsampling."""

from collections.abc import Iterator

import torch

from declare import Case, Data, Group, Output

SCATTER = Group("scatter", "Gathers, scatters and subscripts", ("PyTorch",), floor=1)
SELECTION = Group("selection", "Medians", ("PyTorch",), floor=1)
IMAGE = Group("image", "Pooling with positions, upsampling and their gradients", ("PyTorch",), floor=1)
aten = torch.ops.aten


def positions(shape: tuple[int, ...], size: int) -> Data:
    return Data(shape, "i64", 0, size - 1)


def scatters() -> Iterator[Case]:
    square, table, tokens = (1024, 1024), (8192, 512), (4096,)
    x, index, rows = Data(square), positions(square, 1024), Data((*tokens, 512))
    yield Case(
        "Gather", "f32 1024x1024", [SCATTER], [x, 1, index, Output(square)],
        torch=lambda x, dim, index, out: torch.gather(x, dim, index, out=out),
    )  # fmt: skip
    yield Case(
        "ScatterAdd", "f32 1024x1024", [SCATTER], [x, 1, index, Data(square, low=0), Output(square)],
        torch=lambda x, dim, index, src, out: torch.scatter_add(x, dim, index, src, out=out),
    )  # fmt: skip
    yield Case(
        "Index", "f32 1M pairs", [SCATTER], [x, [index, positions(square, 1000)], Output(square)],
        torch=lambda x, key, out: x[tuple(key)],
    )  # fmt: skip
    yield Case(
        "EmbeddingDenseBackward", "f32 4096 of 8192x512", [SCATTER],
        [rows, positions(tokens, 8192), 8192, -1, False, Output(table)],
        torch=lambda *arguments: aten.embedding_dense_backward(*arguments[:-1]),
    )  # fmt: skip
    yield Case(
        "Flip", "f32 1024x1024", [SCATTER], [x, [1], Output(square)], torch=lambda x, dims, out: x.flip(dims)
    )


def selections() -> Iterator[Case]:
    yield Case(
        "MedianDim", "f32 1024x1024", [SELECTION],
        [Data((1024, 1024)), 1, False, Output((1024,)), Output((1024,), "i64")],
        torch=lambda x, dim, keep, *out: torch.median(x, dim, keep, out=out),
    )  # fmt: skip


def images() -> Iterator[Case]:
    large, small = (8, 64, 56, 56), (8, 64, 28, 28)
    window = [[3, 3], [2, 2], [1, 1]]
    yield Case(
        "MaxPool2dWithIndices", "f32 8x64x56x56", [IMAGE],
        [Data(large), *window, [1, 1], False, Output(small), Output(small, "i64")],
        torch=lambda *arguments: aten.max_pool2d_with_indices(*arguments[:-2]),
    )  # fmt: skip
    yield Case(
        "AvgPool2dBackward", "f32 8x64x56x56", [IMAGE],
        [Data(small), Data(large), *window, False, True, 0, 0, Output(large)],
        torch=lambda *arguments: aten.avg_pool2d_backward(*arguments[:-3], None),
    )  # fmt: skip
    yield Case(
        "AdaptiveAvgPool2d", "f32 8x64x56x56 to 5x5", [IMAGE], [Data(large), [5, 5], Output((8, 64, 5, 5))],
        torch=lambda x, size, out: aten.adaptive_avg_pool2d(x, size),
    )  # fmt: skip
    for name, function in ("Bilinear", aten.upsample_bilinear2d), ("Bicubic", aten.upsample_bicubic2d):
        yield Case(
            f"Upsample{name}2d", "f32 8x64x28x28 doubled", [IMAGE],
            [Data(small), [56, 56], False, 0.0, 0.0, Output(large)],
            torch=lambda x, size, aligned, *_, function=function: function(x, size, aligned),
        )  # fmt: skip


def cases() -> Iterator[Case]:
    yield from scatters()
    yield from selections()
    yield from images()
