"""The jobs of growth.py. Each is a function of one size."""

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from ctypes import byref, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np

from binding import Memory, Tensor, TensorList, check, lib, operators, synchronize

Call = Callable[[], None]
_NUMPY = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "i32": "int32",
    "i64": "int64",
    "bool": "bool",
}
_GRANULE = 2 << 20
M = 1 << 20


class Job(NamedTuple):
    name: str
    measure: str  # what the size counts
    size: int
    prepare: Callable[[int], Call]
    work: float = 10  # how many times the arithmetic grows


def holding(array: np.ndarray, dtype: str = "f32", format: int = 2) -> Tensor:
    array = np.ascontiguousarray(array, _NUMPY[dtype])
    memory = Memory(array.nbytes)
    memory.upload(array.ctypes.data, array.nbytes)
    return Tensor(array.shape, dtype, memory, format=format)


def data(*shape: int, dtype: str = "f32", below: int = 1, format: int = 2) -> Tensor:
    return holding(np.random.default_rng(0).random(shape) * below, dtype, format)


def index(count: int, below: int) -> Tensor:
    return data(count, dtype="i64", below=below)


def image(*shape: int) -> Tensor:
    return data(*shape, format=0)


def number(dtype: str = "f32") -> Tensor:
    return data(1, dtype=dtype)


def rows(count: int, memory: Any = None) -> list[Tensor]:
    memory = memory or data(count, 16).data
    return [Tensor((16,), "f32", memory, offset=16 * i) for i in range(count)]


def dominant(order: int) -> Tensor:
    return holding(np.eye(order) * order + 1)


def calling(name: str, arguments: Sequence[Any]) -> Call:
    operator = operators()[name]
    return functools.partial(operator.run, operator.convert(arguments))


def job(name: str, measure: str, size: int, arguments: Callable[[int], list[Any]], work: float = 10) -> Job:
    return Job(name, measure, size, lambda n: calling(name.split()[0], arguments(n)), work)


def square(name: str, side: int, arguments: Callable[[int], list[Any]], work: float = 10) -> Job:
    """`arguments` takes the side of a square whose elements grow tenfold."""
    return job(name, "elements", side * side, lambda n: arguments(math.isqrt(n)), work)


def column_shift(n: int) -> list[Any]:
    matrix = data(n, 1024).data
    return [Tensor((n - 1,), "f32", matrix, [1024], offset) for offset in (1024, 0)]


def cat_into_itself(n: int, dim: int) -> list[Any]:
    whole = data(n, 16)
    shape, strides, step = [((1, 16), [16, 1], 16), ((16, 1), [n, 1], 1)][dim]
    parts = [Tensor(shape, "f32", whole.data, strides, step * i) for i in reversed(range(n))]
    return [parts, dim, Tensor([(n, 16), (16, n)][dim], "f32", whole.data)]


def foreach_in_place(n: int) -> list[Any]:
    members = TensorList(rows(n))
    return [members, holding(np.ones(1)), members]


def convolution(n: int, channels: int, taps: int, groups: int) -> list[Any]:
    x, out = (image(n // (channels * 32 * 32), channels, 32, 32) for _ in range(2))
    weight = image(channels, channels // groups, taps, taps)
    return [x, weight, None, [1, 1], [taps // 2] * 2, [1, 1], False, [0, 0], groups, out, 0]


def attention(n: int) -> list[Any]:
    query, key, value, out = (data(1, 4, n // 256, 64, dtype="f16") for _ in range(4))
    options = [4, 0.125, 2**31 - 1, 2**31 - 1, "BNSD", 4, 0, 0, 0, 0, False, 0, 0]
    return [query, [key], [value], *[None] * 21, *options, out, None]


def stft(n: int, length: int) -> list[Any]:
    frames = (n - length) // (length // 4) + 1
    return [data(n), None, data(length // 2 + 1, frames, 2), length, length // 4, length, False, True, False]


def rebinding(n: int) -> Call:
    source = data(n, 16).data
    assert isinstance(source, Memory)
    members, out = TensorList(rows(n, source)), data(16 * n)
    _, executor = operators()["Cat"].plan([members, 0, out])

    def call(_keep: Any = out) -> None:
        for i in range(n):
            check(
                lib.aclSetDynamicInputTensorAddr(
                    executor, c_size_t(0), c_size_t(i), members, c_void_p(source.address)
                )
            )

    return call


def allocating(n: int) -> Call:
    def call() -> None:
        blocks = [Memory(1000) for _ in range(n)]
        blocks.clear()

    return call


def mapping(n: int) -> Call:
    """One physical block, mapped `n` times."""
    base, block, granule = c_void_p(), c_void_p(), c_size_t(_GRANULE)
    properties = (ctypes.c_int32 * 16)(0, 0, 0, 0, 1)  # the fifth word says that it is a device's
    check(lib.aclrtReserveMemAddress(byref(base), c_size_t(n * _GRANULE), c_size_t(0), None, c_size_t(0)))
    check(lib.aclrtMallocPhysical(byref(block), granule, properties, c_size_t(0)))
    addresses = [c_void_p((base.value or 0) + i * _GRANULE) for i in range(n)]

    def call() -> None:
        for address in addresses:
            check(lib.aclrtMapMem(address, granule, c_size_t(0), block, c_size_t(0)))
        for address in reversed(addresses):
            check(lib.aclrtUnmapMem(address))

    return call


def beside_a_held_stream(n: int, on_held: bool) -> Call:
    """Allocates, uses and frees while a stream waits in a host function: the C library's sem_wait."""
    libc, semaphore, held = ctypes.CDLL(None), ctypes.create_string_buffer(64), c_void_p()
    libc.sem_init(semaphore, 0, 0)
    check(lib.aclrtCreateStream(byref(held)))
    size = c_size_t(256 if on_held else M)

    def call() -> None:
        check(lib.aclrtLaunchHostFunc(held, libc.sem_wait, semaphore))
        for _ in range(n):
            block = Memory(size.value)
            check(lib.aclrtMemsetAsync(c_void_p(block.address), size, 0, size, held if on_held else None))
        libc.sem_post(semaphore)
        synchronize(held)

    return call


E, LIST, INDEX = "elements", "list length", "index count"
JOBS = [
    job("Add", E, M, lambda n: [data(n), data(n), 1, data(n)]),
    job("Cos", E, M, lambda n: [data(n), data(n)]),
    job("Cast", E, M, lambda n: [data(n), "f16", data(n, dtype="f16")]),
    job("Equal", E, M, lambda n: [data(n), data(n), number("bool")]),
    job("Arange", E, M, lambda n: [0, n, 1, data(n)]),
    job("InplaceNormal", E, M, lambda n: [data(n), 0, 1, 1, 0]),
    job("Randperm", E, 100_000, lambda n: [n, 1, 0, index(n, 1)], 12),
    job("Multinomial", E, 100_000, lambda n: [data(n), n // 2, False, 1, 0, index(n // 2, 1)], 12),
    job("ReduceSum", E, M, lambda n: [data(n), [0], True, "f32", number()]),
    job("Var", E, M, lambda n: [data(n // 64, 64), [0], True, False, data(64)]),
    job("Dot", E, M, lambda n: [data(n), data(n), Tensor((), "f32", Memory(4))]),
    job("Cumsum", E, M, lambda n: [data(n), 0, "f32", data(n)]),
    job("Softmax", E, M, lambda n: [data(n), 0, data(n)]),
    job(
        "LayerNorm",
        E,
        M,
        lambda n: [data(4, n // 4), [n // 4], None, None, 1e-5, data(4, n // 4), None, None],
    ),
    job("Sort", E, 200_000, lambda n: [data(n), True, 0, False, data(n), index(n, 1)], 12),
    job(
        "Topk", E, 200_000, lambda n: [data(n), n // 10, 0, True, True, data(n // 10), index(n // 10, 1)], 12
    ),
    job(
        "SearchSorted",
        E,
        100_000,
        lambda n: [holding(np.arange(n)), data(n, below=n), False, False, None, index(n, 1)],
        12,
    ),
    job("Histc", E, M, lambda n: [data(n), n // 100, 0, 1, data(n // 100)]),
    job("IsInTensorScalar", E, M, lambda n: [data(n), 0.5, False, False, data(n, dtype="bool")]),
    job("MaskedSelect", E, M, lambda n: [data(n), holding(np.ones(n), "bool"), data(n)]),
    square("Permute", 1000, lambda n: [data(n, n), [1, 0], data(n, n)]),
    square("Roll", 1000, lambda n: [data(n, n), [3, 5], [0, 1], data(n, n)]),
    square("Tril", 1000, lambda n: [data(n, n), 0, data(n, n)]),
    square("CircularPad2d", 1000, lambda n: [data(1, n, n), [2] * 4, data(1, n + 4, n + 4)]),
    square("UpsampleNearest2d", 500, lambda n: [image(1, 1, n, n), [2 * n] * 2, image(1, 1, 2 * n, 2 * n)]),
    square("Im2col", 300, lambda n: [data(1, n, n), [3, 3], [1, 1], [1, 1], [1, 1], data(9, n * n)]),
    square("UnfoldGrad", 1000, lambda n: [data(n, n), [2 * n - 1], 0, n, 1, data(2 * n - 1)]),
    job(
        "Repeat of rank 8", E, 1 << 18, lambda n: [data(*[2] * 7, n >> 15), [2] * 8, data(*[4] * 7, n >> 14)]
    ),
    job("InplaceCopy of a column, shifted", E, 2000, column_shift),
    square("Mm", 300, lambda n: [data(n, n), data(n, n), data(n, n), 0], 32),
    square("Inverse", 200, lambda n: [dominant(n), data(n, n)], 32),
    square("LinalgCholesky", 300, lambda n: [dominant(n), False, data(n, n)], 32),
    square("Cdist", 300, lambda n: [data(n, 16), data(n, 16), 2, 0, data(n, n)]),
    square("Pdist", 300, lambda n: [data(n, 16), 2, data(n * (n - 1) // 2)]),
    job("Stft of more frames", E, 1 << 17, lambda n: stft(n, 512)),
    job("Stft of longer frames", E, 1 << 16, lambda n: stft(n, n // 4), 12),
    job("Convolution", E, 1 << 18, lambda n: convolution(n, 32, 3, 1)),
    job("Convolution of single channels", E, 1 << 18, lambda n: convolution(n, 32, 11, 32)),
    square(
        "AvgPool2d",
        500,
        lambda n: [image(1, 4, n, n), [3, 3], [1, 1], [1, 1], False, True, 0, 0, image(1, 4, n, n)],
    ),
    job("FusedInferAttentionScoreV2", E, 1 << 16, attention, 100),
    job("ForeachMulScalar", LIST, 1500, lambda n: [rows(n), number(), rows(n)]),
    job("ForeachMulScalar in place", LIST, 1500, foreach_in_place),
    job("Sum", LIST, 1500, lambda n: [rows(n), data(16)]),
    job("Cat", LIST, 1500, lambda n: [rows(n), 0, data(16 * n)]),
    job("Cat of rows into their buffer", LIST, 1500, lambda n: cat_into_itself(n, 0)),
    job("Cat of columns into their buffer", LIST, 1500, lambda n: cat_into_itself(n, 1)),
    job("Stack", LIST, 1500, lambda n: [rows(n), 1, data(16, n)]),
    job("ChunkCat", LIST, 1500, lambda n: [rows(n), 0, 3, data(3, 6 * n)]),
    job("SplitTensor", LIST, 1500, lambda n: [data(16 * n), 16, 0, rows(n)]),
    Job("Rebinding every member", LIST, 1500, rebinding),
    job("IndexSelect", INDEX, 100_000, lambda n: [data(1000, 8), 0, index(n, 1000), data(n, 8)]),
    job("InplaceIndexCopy", INDEX, 100_000, lambda n: [data(1000, 8), 0, index(n, 1000), data(n, 8)]),
    job(
        "InplaceIndexFillTensor", INDEX, 100_000, lambda n: [data(n), 0, [i * 7919 % n for i in range(n)], 1]
    ),
    job("Bincount", INDEX, 100_000, lambda n: [index(n, 1000), None, 1000, index(1000, 1)]),
    Job("Allocating and freeing", "live blocks", 5000, allocating),
    Job("Mapping and unmapping", "mappings", 2000, mapping),
    Job("Freeing beside a held stream", "blocks", 200, lambda n: beside_a_held_stream(n, False)),
    Job("Freeing behind a held stream", "blocks", 2000, lambda n: beside_a_held_stream(n, True)),
]
