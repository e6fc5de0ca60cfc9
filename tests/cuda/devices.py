"""The library twice in one process, on the CPU and on the GPU, and tensors that can be put on either.

The GPU is whichever the environment leads to: a real one, or the stand-in.
"""

import ctypes
import functools
import importlib.util
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("FOOTHILL_ROOT", SOURCE / "build" / "toolkit"))
ON_STANDIN = "standin" in os.environ.get("CUDA_HOME", "")

CARRIERS = {
    "bool": "?",
    "bf16": "u2",
    "i4": "u1",
    "f16": "f2",
    "f32": "f4",
    "f64": "f8",
    "c64": "c8",
    "c128": "c16",
}
CARRIERS |= {f"{kind}{8 * size}": f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)}
MULTIPROCESSOR_COUNT = 16
RANDOM = np.random.default_rng(0)


@functools.cache
def device(name):
    """tools/binding.py over a copy of the library of its own, with a stream as `stream`."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "lib64").mkdir()
        shutil.copy(ROOT / "lib64" / "libfoothill.so", Path(folder) / "lib64")
        with mock.patch.dict(os.environ, FOOTHILL_ROOT=folder, FOOTHILL_DEVICE=name):
            spec = importlib.util.spec_from_file_location(name, SOURCE / "tools" / "binding.py")
            binding = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(binding)
            binding.stream = binding.start()
    return binding


@functools.cache
def driver():
    device("cuda")
    library = ctypes.CDLL("libcuda.so.1")
    if ON_STANDIN:
        library.standin_calls.restype = ctypes.c_long
    return library


def multiprocessors():
    count = ctypes.c_int()
    assert driver().cuDeviceGetAttribute(ctypes.byref(count), MULTIPROCESSOR_COUNT, 0) == 0
    return count.value


def calls(function):
    return driver().standin_calls(function.encode())


class Array:
    """A view of a block of host memory. Indexing and `T` give other views of the same block."""

    def __init__(self, dtype, view, block=None):
        self.dtype, self.view = dtype, view
        self.block = view if block is None else block

    def __getitem__(self, key):
        return Array(self.dtype, self.view[key], self.block)

    def transpose(self, *order):
        return Array(self.dtype, self.view.transpose(*order), self.block)

    T = property(transpose)

    def describe(self, binding, address):
        size = self.view.itemsize
        offset = (self.view.ctypes.data - self.block.ctypes.data) // size
        strides = [stride // size for stride in self.view.strides]
        return binding.Tensor(self.view.shape, self.dtype, address, strides, offset, [self.block.size])


def given(dtype, values):
    if dtype == "bf16":
        values = np.asarray(values, np.float32).view(np.uint32) >> 16
    return Array(dtype, np.array(values, CARRIERS[dtype], order="C"))


def noise(dtype, *shape, scale=3):
    if dtype[0] in "iu" or dtype == "bool":
        return given(dtype, RANDOM.integers(0, 2 if dtype == "bool" else 100, shape))
    values = RANDOM.normal(0, scale, shape)
    return given(dtype, values + 1j * RANDOM.normal(0, scale, shape) if dtype[0] == "c" else values)


def upload(binding, block):
    memory = binding.Memory(block.nbytes)
    memory.upload(block.ctypes.data, block.nbytes)
    return memory


def download(memory, dtype):
    block = np.empty(memory.size // np.dtype(dtype).itemsize, dtype)
    memory.download(block.ctypes.data, memory.size)
    return block


def as_numbers(dtype, block):
    return (block.astype(np.uint32) << 16).view(np.float32) if dtype == "bf16" else block


def arrays_among(arguments):
    """One for each block."""
    members = (m for a in arguments for m in (a if isinstance(a, list) else [a]))
    return {id(a.block): a for a in members if isinstance(a, Array)}


def converted(argument, convert):
    if isinstance(argument, list):
        return [converted(member, convert) for member in argument]
    return convert(argument) if isinstance(argument, Array) else argument


def run(binding, name, *arguments):
    """Calls an operator, and returns each argument's whole block as it is afterwards."""
    arrays = arrays_among(arguments)
    memories = {key: upload(binding, array.block) for key, array in arrays.items()}
    described = converted(list(arguments), lambda a: a.describe(binding, memories[id(a.block)]))
    binding.operators()[name].run(described, binding.stream)
    return [as_numbers(a.dtype, download(memories[key], a.block.dtype)) for key, a in arrays.items()]


def assert_same(found, expected, tolerance=0):
    """The blocks have the same bits, NaN aside, or floats within `tolerance` of the largest."""
    for got, wanted in zip(found, expected, strict=True):
        if tolerance and got.dtype.kind in "fc":
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * float(largest))
            continue
        np.testing.assert_array_equal(got, wanted)
        if got.dtype.kind == "f":
            assert np.array_equal(np.signbit(got) | np.isnan(got), np.signbit(wanted) | np.isnan(wanted))
