"""Python's values as a document: a tree of JSON's scalars, lists, dicts and NumPy arrays.

Scalars, lists and arrays stand for themselves. A record is a dict with a `kind`, and is left to
the caller. All else is `{tag: content}`.
"""

from collections.abc import Callable, Mapping
from datetime import date
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

SPLITTERS = {
    name: kind for name, kind in vars(model_selection).items() if hasattr(kind, "get_n_splits")
}
BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


def encode(value: Any, encode_record: Callable[[Any], Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item() if value.dtype.kind in "biufU" else {"scalar": np.asarray(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if value is pd.NA:
        return None
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value
    if isinstance(value, list | set | range | pd.Index | pd.api.extensions.ExtensionArray):
        return [encode(item, encode_record) for item in value]
    if isinstance(value, Path):  # a list of features
        return f"@{value}"
    if type(value).__module__ == "torch":  # a device, which must open without PyTorch
        return str(value)
    if tagged := _tagged(value):
        return {tagged[0]: encode(tagged[1], encode_record)}
    return encode_record(value)


def decode(node: Any, decode_record: Callable[[Any], Any]) -> Any:
    if isinstance(node, list):
        return [decode(item, decode_record) for item in node]
    if not isinstance(node, dict):
        return node
    if "kind" in node or len(node) != 1:
        return decode_record(node)
    ((tag, content),) = node.items()
    return _untagged(tag, decode(content, decode_record))


def _tagged(value: Any) -> tuple[str, Any] | None:
    match value:
        case np.ndarray():
            return "objects", list(value)
        case tuple():
            return "tuple", list(value)
        case Mapping():
            return "dict", [list(pair) for pair in value.items()]
        case date():
            return "date", np.asarray(np.datetime64(value))
        case pd.Series():
            return "series", [value.to_numpy(), value.index, value.name]
        case np.random.RandomState():
            return "random_state", value.get_state()
        case np.random.Generator():
            return "generator", value.bit_generator.state
    if (kind := type(value)) in SPLITTERS.values():
        # A splitter that repeats another keeps that one's arguments in `cvargs`.
        state = vars(value) | getattr(value, "cvargs", {})
        return "splitter", [kind.__name__, {key: state[key] for key in signature(kind).parameters}]
    return None


def _untagged(tag: str, content: Any) -> Any:
    match tag, content:
        case "scalar", np.ndarray(ndim=0):
            return content[()]
        case "objects", list():
            return np.fromiter(content, dtype=object, count=len(content))
        case "tuple", list():
            return tuple(content)
        case "dict", list():
            return dict(content)
        case "date", np.ndarray(ndim=0):
            return content.item()
        case "series", [values, index, name]:
            return pd.Series(values, index, name=name)
        case "random_state", tuple():
            legacy = np.random.RandomState()
            legacy.set_state(content)
            return legacy
        case "generator", {"bit_generator": name} if name in BIT_GENERATORS:
            bits = BIT_GENERATORS[name]()
            bits.state = content
            return np.random.Generator(bits)
        case "splitter", [name, arguments] if name in SPLITTERS:
            return SPLITTERS[name](**arguments)
    raise ValueError(f"is no well-formed {tag!r}")
