"""Values that users chose, and whose type is therefore open: settings and class labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

from featsieve.model.storage.forms import MalformedError, Sizes, agree, looked_up, require, word_for
from featsieve.selectors.expression_limits import ExpressionLimits

SPLITTERS = {
    name: kind for name, kind in vars(model_selection).items() if hasattr(kind, "get_n_splits")
}
BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


class Value:
    """JSON's scalars, lists and arrays stand for themselves. All else is `{tag: content}`."""

    def write(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item() if value.dtype.kind in "biufU" else {"scalar": np.asarray(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if value is pd.NA:
            return None
        if isinstance(value, np.ndarray):
            return {"objects": self.write(list(value))} if value.dtype == object else value
        if isinstance(value, list | set | range | pd.Index | pd.api.extensions.ExtensionArray):
            return [self.write(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.write(list(value))}
        if isinstance(value, Mapping):
            return {"dict": [self.write([key, item]) for key, item in value.items()]}
        if isinstance(value, pd.Series):
            return {"series": self.write([value.to_numpy(), value.index, value.name])}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self.write(value.get_state())}
        if isinstance(value, np.random.Generator):
            word_for(value.bit_generator, BIT_GENERATORS)
            return {"generator": self.write(value.bit_generator.state)}
        if isinstance(value, ExpressionLimits):
            return {"limits": self.write([value.min_detection, value.max_share])}
        if isinstance(value, Path):  # a list of features
            return f"@{value}"
        if type(value).__module__ == "torch":  # a device, which must open without PyTorch
            return str(value)
        return {"splitter": self.write([word_for(value, SPLITTERS), _arguments(value)])}

    def read(self, node: Any, sizes: Sizes) -> Any:
        if isinstance(node, list):
            return [self.read(item, sizes) for item in node]
        if not isinstance(node, dict):
            return node
        require(len(node) == 1, "is not a value")
        ((tag, content),) = node.items()
        return _built(tag, self.read(content, sizes))


VALUE = Value()


@dataclass(frozen=True)
class Vector:
    """An array of one axis and of any type, such as the labels of classes."""

    axis: str

    def write(self, value: Any) -> Any:
        return VALUE.write(np.asarray(value))

    def read(self, node: Any, sizes: Sizes) -> Any:
        values = VALUE.read(node, sizes)
        require(isinstance(values, np.ndarray) and values.ndim == 1, "is not a vector")
        agree(sizes, self.axis, len(values))
        return values


class Columns:
    """A dict of vectors of one length."""

    def write(self, value: Any) -> dict[str, Any]:
        return {name: Vector("rows").write(column) for name, column in value.items()}

    def read(self, node: Any, sizes: Sizes) -> dict[str, Any]:
        require(isinstance(node, dict), "is not a table")
        length: Sizes = {}
        return {name: Vector("rows").read(column, length) for name, column in node.items()}


def _arguments(splitter: Any) -> dict[str, Any]:
    """What a splitter was made with. Those that repeat another keep its arguments in `cvargs`."""
    state = vars(splitter) | getattr(splitter, "cvargs", {})
    return {name: state[name] for name in signature(type(splitter)).parameters}


def _built(tag: str, content: Any) -> Any:
    match tag, content:
        case "scalar", np.ndarray(ndim=0):
            return content[()]
        case "objects", list():
            return np.fromiter(content, dtype=object, count=len(content))
        case "tuple", list():
            return tuple(content)
        case "dict", list():
            return dict(content)
        case "series", [values, index, name]:
            return pd.Series(values, index, name=name)
        case "random_state", tuple():
            legacy = np.random.RandomState()
            legacy.set_state(content)
            return legacy
        case "generator", {"bit_generator": name}:
            bits = looked_up(name, BIT_GENERATORS)()
            bits.state = content
            return np.random.Generator(bits)
        case "limits", [min_detection, max_share]:
            return ExpressionLimits(min_detection, max_share)
        case "splitter", [name, arguments]:
            return looked_up(name, SPLITTERS)(**arguments)
    raise MalformedError(f"is no well-formed {tag!r}")
