"""What the extension asks about objects that are not plain NumPy arrays. PyTorch is never imported here."""

import sys
from typing import Any

import numpy as np

_DLPACK_HOST = (1, 3, 11, 13)  # the CPU; pinned by CUDA or ROCm; managed by CUDA


def adapt(value: Any, written: bool) -> Any:
    """A DLPack capsule of a PyTorch tensor, or a NumPy array over the memory of anything else."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.requires_grad and torch.is_grad_enabled():
            raise ValueError("foothill computes no gradients; pass tensor.detach()")
        if value.is_conj() or value.is_neg():
            if written:
                raise ValueError("out must not be a conjugated or negated view")
            value = value.resolve_conj().resolve_neg()
        if value.is_cuda:
            torch.cuda.current_stream(value.device).synchronize()
        elif not value.is_cpu:
            raise ValueError(f"a tensor is on {value.device}; it must be on the CPU or a CUDA device")
        if written:
            torch.autograd.graph.increment_version(value)
        return torch.utils.dlpack.to_dlpack(value)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("foothill would ignore the mask of a masked array; pass array.filled(...)")
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        kind = int(value.__dlpack_device__()[0]) if hasattr(value, "__dlpack_device__") else _DLPACK_HOST[0]
        if kind not in _DLPACK_HOST:
            raise ValueError(f"an array is on a device of DLPack type {kind}; it must be in host memory")
        return np.from_dlpack(value)
    if written and not isinstance(value, np.ndarray):
        value = memoryview(value)
    return np.asarray(value)


def new_empty(like: Any, shape: tuple[int, ...], dtype: str) -> Any:
    return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))


def dtype_name(dtype: Any) -> str:
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return str(np.dtype(dtype).name)
