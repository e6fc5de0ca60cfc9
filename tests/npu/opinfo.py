"""PyTorch's op_db on the npu device against the CPU. It prints the entries that do not pass, and totals."""

import argparse
import collections
import fnmatch
import os
import re
import warnings

os.environ["TASK_QUEUE_ENABLE"] = "0"  # so that an error belongs to its own call

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

TOLERANCES = {torch.bfloat16: 5e-2}


def outputs(op, sample, device, backward):
    def move(tensor):
        return tensor.detach().to(device, copy=True).requires_grad_(backward and tensor.requires_grad)

    first, arguments, options = tree_map_only(torch.Tensor, move, (sample.input, sample.args, sample.kwargs))
    if "device" in options:
        options = options | {"device": device}
    results = tree_leaves(op(first, *arguments, **options))
    if backward:
        results = [r for r in results if torch.is_tensor(r) and r.requires_grad and r.is_floating_point()]
        inputs = [x for x in tree_leaves((first, arguments)) if torch.is_tensor(x) and x.requires_grad]
        weights = [torch.linspace(0.5, 1.5, r.numel()).view(r.shape).to(device) for r in results]
        results = (
            torch.autograd.grad(results, inputs, weights, allow_unused=True) if results and inputs else []
        )
    return tree_map_only(torch.Tensor, lambda result: result.detach().cpu(), list(results))


def cause(error):
    text = str(error)
    if found := re.search(r"to run the operator (\w+)|(aclnn\w+) or \w+ not in", text):
        return "missing", found[1] or found[2]
    if found := re.search(r"\): (acl\w+: .*)", text):
        return "refused", found[1]
    return "differs" if isinstance(error, AssertionError) else "error", " ".join(text.split())


def verdict(op, dtype, backward, samples):
    tolerance = TOLERANCES.get(dtype, 1e-3)
    for sample, _ in zip(
        op.sample_inputs("cpu", dtype, requires_grad=backward), range(samples), strict=False
    ):
        try:
            expected = outputs(op, sample, "cpu", backward)
        except Exception as error:
            return "no reference", cause(error)[1]
        try:
            found = outputs(op, sample, "npu:0", backward)
            torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
        except Exception as error:
            return cause(error)
    return "passes", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--backward", action="store_true")
    parser.add_argument("--samples", type=int, default=8)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dtype, totals = getattr(torch, options.dtype), collections.Counter()
    for op in op_db:
        chosen = any(fnmatch.fnmatch(op.full_name, pattern) for pattern in options.patterns)
        if chosen and dtype in op.supported_dtypes("cpu") and (op.supports_autograd or not options.backward):
            kind, detail = verdict(op, dtype, options.backward, options.samples)
            totals[kind] += 1
            if kind != "passes":
                print(f"{op.full_name}\t{kind}\t{detail[:200]}", flush=True)
    print(f"{totals.total()} entries:", ", ".join(f"{count} {kind}" for kind, count in totals.most_common()))


if __name__ == "__main__":
    main()
