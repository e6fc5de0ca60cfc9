"""PyTorch's names, order and defaults for the parameters of the operator table.

Nothing here knows of shapes, promotion or which dtypes an operator takes: the library decides those.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _core
from ._core import FOOTHILL_OPTIONAL, FOOTHILL_READ, FOOTHILL_WRITTEN

# Each function of several arguments, or with options: its parameters, with those after * keyword-only.
# The table's parameters are matched to these by name (see SPELLINGS), and the rest in order.
SIGNATURES = {
    "add sub rsub": "input other * alpha",
    "addcdiv addcmul": "input tensor1 tensor2 * value",
    "div": "input other * rounding_mode",
    "pow": "input exponent",
    "lerp": "input end weight",
    "where": "condition input other",
    "complex": "real imag",
    "polar": "abs angle",
    "clamp": "input min max",
    "clamp_min": "input min",
    "clamp_max": "input max",
    "hardtanh": "input min_val max_val",
    "leaky_relu": "input negative_slope",
    "softplus": "input beta threshold",
    "softmax": "input dim",
    "round": "input * decimals",
    "nan_to_num": "input nan posinf neginf",
    "isclose": "input other rtol atol equal_nan",
    "isin": "elements test_elements * assume_unique invert",
    "all any amax amin aminmax argmax argmin logsumexp max min": "input dim keepdim",
    "mean nansum prod sum": "input dim keepdim * dtype",
    "std std_mean var var_mean": "input dim * correction unbiased keepdim",
    "cummax cummin cumprod cumsum": "input dim * dtype",
    "argsort sort": "input dim descending * stable",
    "topk": "input k dim largest sorted",
    "histc": "input bins min max",
    "searchsorted": "sorted_sequence input * out_int32 right sorter",
}
PLAIN = "input other"
DATA_DEPENDENT = {"masked_select"}  # the library cannot infer their outputs' sizes

SPELLINGS = {"dims": "dim", "keepdims": "keepdim", "mode": "rounding_mode"}
CHOICES = {"rounding_mode": {None: 0, "trunc": 1, "floor": 2}}

# By parameter name, or by "function.parameter".
DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(["alpha", "value", "correction"], 1),
    **dict.fromkeys(["keepdim", "descending", "stable", "equal_nan", "assume_unique", "invert"], False),
    **dict.fromkeys(["out_int32", "right"], False),
    **dict.fromkeys(["largest", "sorted"], True),
    **dict.fromkeys(["argsort.dim", "sort.dim", "topk.dim"], -1),
    **{"rtol": 1e-5, "atol": 1e-8, "min_val": -1, "max_val": 1, "nan": 0.0},
    **{"negative_slope": 0.01, "softplus.beta": 1, "softplus.threshold": 20},
    **dict.fromkeys(["argmax.dim", "argmin.dim", "posinf", "neginf"], None),
    **{"histc.bins": 100, "histc.min": 0, "histc.max": 0},
}


class ValuesAndIndices(NamedTuple):
    values: Any
    indices: Any


class MinAndMax(NamedTuple):
    min: Any
    max: Any


class Input(NamedTuple):
    name: str
    parameter: int
    fallback: Any  # ... if it must be given
    choices: dict[Any, int] | None


class Overload(NamedTuple):
    row: int
    inputs: tuple[Input, ...]
    positional: int
    integers_become: int
    finish: Callable[[Any], Any] | None


Parameters = tuple[tuple[str, str, str, int], ...]  # name, C type, kind, flags

ROWS = _core.operators()
_SIGNATURE_OF = {name: text.split() for names, text in SIGNATURES.items() for name in names.split()}


def _plain(name: str) -> str:
    return SPELLINGS.get(name.lower(), name.lower()).replace("_", "")


def _finish(function: str, outputs: list[str]) -> Callable[[Any], Any] | None:
    if function == "equal":
        return bool
    if function == "aminmax":
        return MinAndMax._make
    return ValuesAndIndices._make if "indices" in outputs[-1] and len(outputs) == 2 else None


def _match(signature: list[str], parameters: Parameters) -> dict[str, int] | None:
    """The parameter that each name stands for. None if the row has one that the signature lacks."""
    given = {
        _plain(name): p for p, (name, _, _, flags) in enumerate(parameters) if not flags & FOOTHILL_WRITTEN
    }
    matched = {name: given.pop(_plain(name)) for name in signature[1:] if _plain(name) in given}
    unused = [name for name in signature if name not in matched and name != "*"]
    if len(given) > len(unused) or any(parameters[p][2] not in ("TENSOR", "SCALAR") for p in given.values()):
        return None
    return matched | dict(zip(unused, given.values(), strict=False))


def _overload(function: str, row: int) -> Overload | None:
    parameters = ROWS[row][3]
    roles = {
        (kind, flags & ~FOOTHILL_OPTIONAL)
        for _, _, kind, flags in parameters
        if kind in ("TENSOR", "TENSOR_LIST")
    }
    signature = _SIGNATURE_OF.get(function, PLAIN.split())
    matched = _match(signature, parameters)
    if not matched or roles != {("TENSOR", FOOTHILL_READ), ("TENSOR", FOOTHILL_WRITTEN)}:
        return None
    inputs = []
    for name in filter(matched.__contains__, signature):
        _, _, kind, flags = parameters[matched[name]]
        fallback = None if flags & FOOTHILL_OPTIONAL or kind in ("INT_ARRAY", "DTYPE") else ...
        fallback = DEFAULTS.get(f"{function}.{name}", DEFAULTS.get(name, fallback))
        inputs.append(Input(sys.intern(name), matched[name], fallback, CHOICES.get(name)))
    positional = len(matched.keys() & signature[: [*signature, "*"].index("*")])
    outputs = [name for name, _, _, flags in parameters if flags & FOOTHILL_WRITTEN]
    integers_become = _core.ACL_FLOAT if function == "mean" else _core.ACL_INT64
    return Overload(row, tuple(inputs), positional, integers_become, _finish(function, outputs))


def functions() -> dict[str, tuple[Overload, ...]]:
    """The overloads of each function. A NumPy scalar fits an array too, so those with numbers come first."""
    found = defaultdict(list)
    for row, (_, _, meaning, _) in enumerate(ROWS):
        function = meaning.rpartition(".")[2]
        if function and function not in DATA_DEPENDENT and (overload := _overload(function, row)):
            found[function].append(overload)

    def order(overload: Overload) -> tuple[int, int]:
        return [kind for _, _, kind, _ in ROWS[overload.row][3]].count("TENSOR"), len(overload.inputs)

    return {function: tuple(sorted(found[function], key=order)) for function in sorted(found)}


def _annotation(overload: Overload, argument: Input) -> str:
    _, declared, kind, _ = ROWS[overload.row][3][argument.parameter]
    if argument.choices:
        return f"Literal{list(argument.choices)}"
    integer = "bool" if "bool" in declared else "int"
    texts = {"TENSOR": "Array", "SCALAR": "Number", "INT_ARRAY": "int | Sequence[int]", "REAL": "float"}
    text = integer if kind == "INTEGER" else texts.get(kind, "Any")
    return f"{text} | None" if argument.fallback is None else text


def signature_text(overload: Overload) -> str:
    """As in a stub: the parameters in brackets, and the result."""
    parts = [
        f"{argument.name}: {_annotation(overload, argument)}"
        + ("" if argument.fallback is ... else f" = {argument.fallback!r}")
        for argument in overload.inputs
    ]
    count = len(ROWS[overload.row][3]) - len(overload.inputs)
    out = "Array" if count == 1 else f"tuple[{', '.join(['Array'] * count)}]"
    parts.insert(overload.positional, "*")
    result = getattr(overload.finish, "__self__", overload.finish)
    return f"({', '.join(parts)}, out: {out} | None = None) -> {result.__name__ if result else out}"
