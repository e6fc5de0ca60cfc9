"""Operators that reorder, reshape, repeat, slice, join or split tensors."""

import math

import torch

from harness import INVALID_PARAMETER, Case, cases, convert, moved, promote

HUGE = 2**63 - 1


def refused(arguments, like, naming):
    return Case(arguments, like, refused=INVALID_PARAMETER, naming=naming)


@cases("Permute")
def permute(make):
    large = [(3, 301, 270)] if make.dtype in ("u8", "f16", "f32", "f64", "c128") else []
    for shape in [(5, 7), (), (0, 3), (37, 41), (2, 3, 2, 3, 2, 3), (2,) * 8, *large]:
        x = make.bits(shape)
        dims = [int(d) - len(shape) * make.integer(0, 1) for d in make.random.permutation(len(shape))]
        yield Case([x, dims], moved(torch.permute, x, dims))
        if len(shape) == 3:
            yield Case([x, [0, 2, 1]], moved(torch.permute, x, [0, 2, 1]), views=False)
    x = make.bits((2, 2))
    for dims in [0], [0, 0], [0, 2]:
        yield refused([x, dims], x, "dims")


@cases("ConfusionTranspose")
def confusion_transpose(make):
    x = make.bits((4, 3, 10))
    yield Case([x, [2, 0, 1], [8, 15], True], moved(lambda t: t.permute(2, 0, 1).reshape(8, 15), x))
    yield Case([x, [1, 0], [8, 15], False], moved(lambda t: t.reshape(8, 15).t(), x))
    yield refused([x, [1, 0], [8, 16], False], make.empty((16, 8)), "shape")


@cases("Flatten")
def flatten(make):
    for shape, axis in [
        ((2, 3, 4), 1),
        ((2, 3, 4), 0),
        ((2, 3, 4), 3),
        ((2, 3, 4), -1),
        ((), 0),
        ((2, 0), 1),
    ]:
        x = make.bits(shape)
        yield Case([x, axis], moved(torch.reshape, x, (math.prod(shape[:axis]), math.prod(shape[axis:]))))
    yield refused([make.bits((2, 3)), 3], make.empty((6, 1)), "axis")


@cases("Expand")
def expand(make):
    for shape, size in [((3, 1), [2, 3, 70]), ((), [4]), ((3, 1), [-1, 2]), ((1,), [0]), ((), [])]:
        x = make.bits(shape)
        yield Case([x, size], moved(torch.Tensor.expand, x, size))
    yield refused([make.bits((3,)), [4]], make.empty((4,)), "self")


@cases("Repeat")
def repeat(make):
    for shape, repeats in [
        ((2, 3), [3, 2]),
        ((70,), [2, 1, 3]),
        ((), [4]),
        ((2, 3), [0, 2]),
        ((2,) * 5, [2] * 5),
        ((2, 3, 2, 2, 1, 2, 2, 2), [3, 2, 1, 2, 2, 2, 2, 2]),
    ]:
        x = make.bits(shape)
        yield Case([x, repeats], moved(torch.Tensor.repeat, x, repeats))
    x = make.bits((2, 3))
    for repeats in [2], [-1, 1]:
        yield refused([x, repeats], x, "repeats")
    yield refused([x, [HUGE, HUGE]], x, "out")


@cases("RepeatInterleaveIntWithDim")
def repeat_interleave(make):
    for shape, repeats, dim in [((2, 3), 3, 0), ((2, 70), 2, -1), ((2, 3), 0, 1), ((2,) * 8, 2, 4)]:
        x = make.bits(shape)
        yield Case([x, repeats, dim, shape[dim] * repeats], moved(torch.repeat_interleave, x, repeats, dim))
    yield refused([make.bits((2,)), 2, 0, 5], make.empty((4,)), "outputSize")


@cases("ChannelShuffle")
def channel_shuffle(make):
    for shape, groups in [((2, 6, 5), 2), ((1, 12, 3, 4), 4), ((2, 3, 2), 1), ((0, 4, 2), 2)]:
        x = make.bits(shape)
        order = torch.arange(shape[1]).view(groups, -1).t().flatten()
        yield Case([x, groups], moved(torch.index_select, x, 1, order))
    yield refused([x, 3], x, "groups")


@cases("Roll")
def roll(make):
    for shape, shifts, dims in [
        ((5, 70), [2, -3], [0, -1]),
        ((5, 7), [9], []),
        ((4, 3), [1, 6], [0, 0]),
        ((), [1], []),
        ((0, 3), [1], [0]),
    ]:
        x = make.bits(shape)
        yield Case([x, shifts, dims], moved(torch.roll, x, shifts, dims))
    x = make.bits((7,))
    yield Case([x, [-HUGE - 1], [0]], moved(torch.roll, x, (-HUGE - 1) % 7))
    yield refused([x, [1, 2], [0]], x, "shifts")


def sliced(x, *keys):
    """NumPy's indexing, which unlike PyTorch's has negative steps."""
    places = torch.arange(x.numel()).view(x.shape).numpy()[keys].copy()
    return moved(lambda t: t.flatten()[torch.as_tensor(places)], x)


@cases("Slice")
def slice_one(make):
    x = make.bits((4, 70))
    for start, end, step in [(1, 60, 1), (-9, HUGE, 2), (-HUGE - 1, 5, 3), (9, 3, 1), (3, 9, HUGE)]:
        yield Case([x, -1, start, end, step], sliced(x, ..., slice(start, end, step)))
    yield refused([x, 0, 0, 4, 0], x, "step")


@cases("SliceV2")
def slice_axes(make):
    x = make.bits((4, 5, 70))
    yield Case([x, [-60, 1], [HUGE, 3], [-1, 0], [2, 1]], sliced(x, slice(1, 3), ..., slice(-60, None, 2)))
    yield Case([x, [], [], [], []], x)
    yield refused([x, [0, 0], [4, 4], [0, 0], [1, 1]], x, "axes")
    yield refused([x, [0], [4], [0], [-1]], x, "steps")


@cases("StridedSliceAssignV2")
def slice_assign(make):
    x, value = make.tensor((6, 70)), make.tensor((3, 20))
    expected = x.clone()
    expected[1::2, 5:25] = value
    yield Case([x, value, [1, 5], [6, 25], [2, 1], None], expected)
    yield Case([x, value, [5, 1], [25, 6], [1, 2], [1, 0]], expected)
    yield refused([x, value, [0, 5], [6, 25], [1, 1], None], x, "inputValue")


@cases("StridedSlice")
def strided_slice(make):
    x = make.bits((4, 5, 6))
    yield Case([x, [1, 4], [3, 0], [1, -2], 0, 0, 0, 0, 0], sliced(x, slice(1, 3), slice(4, 0, -2)))
    yield Case(
        [x, [0, 0], [0, 0], [-1, 2], 3, 3, 0, 0, 0], sliced(x, slice(None, None, -1), slice(None, None, 2))
    )
    yield Case([x, [0, 0, -2, 0], [0] * 4, [1] * 4, 0, 0, 2, 9, 4], sliced(x, None, ..., -2, None))
    yield Case([x, [3], [-HUGE - 1], [-HUGE - 1], 0, 0, 0, 0, 0], sliced(x, slice(3, 4)))
    yield refused([x, [0], [4], [0], 0, 0, 0, 0, 0], x, "strides")
    yield refused([x, [4], [5], [1], 0, 0, 0, 0, 1], make.empty((5, 6)), "begin")
    yield refused([x, [0, 0], [4, 5], [1, 1], 0, 0, 3, 0, 0], x, "ellipsisMask")


@cases("Cat")
def cat(make):
    for shapes, dim in [
        ([(2, 3), (4, 3)], 0),
        ([(5, 70), (0,), (5, 1), (5, 0), (5, 3)], -1),
        ([(0,), (0,)], 0),
        ([(2, n % 3) for n in range(40)], 1),
    ]:
        members = [make.bits(shape) for shape in shapes]
        yield Case([members, dim], moved(torch.cat, members, dim))
    if make.dtype in ("i8", "f16", "bf16"):
        members, both = [make.tensor((3,)), make.tensor((2,), dtype="f32")], promote(make.dtype, "f32")
        yield Case([members, 0], torch.cat([convert(member, both) for member in members]))
    yield refused([[make.bits((2, 3)), make.bits((2, 4))], 0], make.empty((4, 3)), "tensors")
    yield refused([[], 0], make.empty((0,)), "tensors")


@cases("Stack")
def stack(make):
    for shape, dim in [((2, 3), 0), ((2, 70), -1), ((), 0), ((0, 2), 1)]:
        members = [make.bits(shape) for _ in range(3)]
        yield Case([members, dim], moved(torch.stack, members, dim))
    yield refused([[make.bits((2,)), make.bits((3,))], 0], make.empty((2, 2)), "tensors")


@cases("ChunkCat")
def chunk_cat(make):
    members = [make.tensor(shape) for shape in [(7, 3), (3,), (1, 2, 2), (6, 5)]]
    for chunks in 1, 3, 4:
        yield Case([members, 0, chunks], torch._chunk_cat(members, 0, chunks))
    yield refused([members, 0, 0], make.empty((1, 58)), "numChunks")


@cases("SplitTensor", "SplitWithSize")
def split(make):
    x = make.bits((7, 70))
    by_list = make.name == "SplitWithSize"
    for sizes, dim in [([2, 0, 5], 0), ([69, 1], -1)] if by_list else [(3, 0), (64, -1), (100, 0)]:
        places = torch.arange(x.numel()).view(x.shape).split(sizes, dim)
        yield Case([x, sizes, dim], [moved(lambda t, at=at: t.flatten()[at], x) for at in places])
    yield refused([x, [6] if by_list else 0, 0], [make.empty((6, 70))], "split")


@cases("Tril", "InplaceTril", "Triu", "InplaceTriu")
def triangle(make):
    keep = torch.tril if make.name.endswith("l") else torch.triu
    for shape, diagonal in [
        ((5, 7), 0),
        ((2, 70, 67), -3),
        ((300, 280), 5),
        ((3, 2), 1),
        ((3, 4), 9),
        ((3, 4), -9),
        ((0, 3), 0),
        ((1, 1), 0),
    ]:
        x = make.bits(shape)
        yield Case([x, diagonal], moved(keep, x, diagonal))
    yield Case([x, HUGE], moved(keep, x, 1))
    yield refused([make.bits((5,)), 0], make.empty((5,)), "self")


@cases("Diag", "DiagFlat")
def diagonal(make):
    function = torch.diag if make.name == "Diag" else torch.diagflat
    for shape, offset in [((5,), 0), ((4,), -2), ((3, 5), 1), ((3, 5), -2), ((3, 2), 4), ((0,), 2)]:
        x = make.bits(shape)
        yield Case([x, offset], moved(function, x, offset))
    yield refused([make.bits((2,)), -HUGE - 1], make.empty((2, 2)), "diagonal")
