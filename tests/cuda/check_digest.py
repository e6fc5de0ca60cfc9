"""tests/digest on both devices: the same bits from every operator that adds nothing up."""

import os
import subprocess

import pytest
from devices import ROOT, device

DTYPES = [
    "f32",
    "f64",
    "f16",
    "bf16",
    "c32",
    "c64",
    "c128",
    "bool",
    *(k + n for k in "iu" for n in ("8", "16", "32", "64")),
]

# Families and operators that add up floats, which the GPU does in another order.
SUMMING = {
    "attention",
    "convolution",
    "distance",
    "einsum",
    "experts",
    "loss",
    "normalization",
    "pool",
    "product",
    "reduce",
}
SUMMING |= {
    "matmul",
    "linalg",
    "spectral",
    "scan",
    "segsum",
    "sinkhorn",
    "training",
    "window",
    "aclnnCoalesceSparse",
}


def digest(name, dtype):
    command = [ROOT.parent / "tests" / "digest" / "digest", "--dtype", str(device("cpu").DTYPES[dtype])]
    lines = subprocess.check_output(command, env=os.environ | {"FOOTHILL_DEVICE": name}, text=True)
    return {(words[0], words[4]): words[5] for words in map(str.split, lines.splitlines())}


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_gpu_gives_the_bits_of_the_cpu(dtype):
    gpu, cpu = digest("cuda", dtype), digest("cpu", dtype)
    assert cpu and gpu.keys() == cpu.keys()
    families = {row.symbol: row.family for row in device("cpu").operators().values()}
    sums_are_exact = dtype[0] in "iu" or dtype == "bool"
    compared = [call for call in cpu if sums_are_exact or not {call[0], families[call[0]]} & SUMMING]
    assert not [call for call in compared if gpu[call] != cpu[call]]
