"""The GPU's kernels against the CPU's, or against PyTorch."""

import numpy as np
import pytest
from devices import assert_same, device, download, run, upload
from references import REFERENCES, run_reference

from cases import CASES


@pytest.mark.parametrize("name", CASES)
def test_both_devices_agree(name):
    for operator, arguments, tolerance in CASES[name]():
        found = run(device("cuda"), operator, *arguments)
        if operator in REFERENCES:
            assert_same(found, run_reference(operator, *arguments), tolerance)
        else:
            assert_same(found, run(device("cpu"), operator, *arguments), tolerance)


@pytest.mark.parametrize("stride", [2**30 - 1, 2**30, 2**31 + 8])
def test_indices_widen_where_offsets_need_it(stride):
    gpu = device("cuda")
    sparse = gpu.Memory(2 * stride + 1)
    for i in range(3):
        sparse.upload(bytes([i + 1]), 1, i * stride)
    far = gpu.Tensor([3], "u8", sparse, [-stride], 2 * stride, [sparse.size])
    near, total = gpu.Memory(3), gpu.Memory(8)
    gpu.operators()["InplaceCopy"].run([gpu.Tensor([3], "u8", near), far], gpu.stream)
    assert download(near, "u1").tolist() == [3, 2, 1]
    gpu.operators()["ReduceSum"].run([far, [0], 0, "i64", gpu.Tensor([], "i64", total)], gpu.stream)
    assert download(total, "i8").tolist() == [6]
    index = gpu.Tensor([3], "i64", upload(gpu, np.array([2, 2, 0])))
    gpu.operators()["IndexSelect"].run([far, 0, index, gpu.Tensor([3], "u8", near)], gpu.stream)
    assert download(near, "u1").tolist() == [1, 1, 3]
