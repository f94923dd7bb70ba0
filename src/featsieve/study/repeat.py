"""The Python code that repeats a study. It names files without their folders."""

from collections.abc import Callable
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from featsieve.data.columns import file_named
from featsieve.data.dataset import Dataset

LINE_LENGTH = 80
LISTS = ("include", "exclude", "costs")
MOST_ITEMS = 200  # a longer list is data, and stands under its parameter's name


def code_of_study(data: Dataset, function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """A call of `function` with those of the arguments that are not its defaults."""
    modules: dict[str, set[str]] = {"featsieve": {function.__name__}}
    lines, inputs = [], ["X"] if data.y is None else ["X", "y"]
    if data.paths:
        modules["featsieve"].add("read_dataset")
        options = {name: _unlisted(value) for name, value in sorted(data.options.items())}
        reading = [_source("path", _unlisted(data.paths), modules), *_keywords(options, modules)]
        lines, inputs = [_statement("data = read_dataset", reading)], ["data"]
    keywords = _keywords(_changed(arguments, function), modules)
    lines.append(_statement(f"study = {function.__name__}", inputs + keywords))
    imports = [f"from {module} import {', '.join(sorted(modules[module]))}" for module in modules]
    return "\n".join([*imports, "", *lines])


def _statement(start: str, arguments: list[str]) -> str:
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= LINE_LENGTH:
        return line
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])


def _keywords(arguments: dict[str, Any], modules: dict[str, set[str]]) -> list[str]:
    return [f"{name}={_source(name, value, modules)}" for name, value in arguments.items()]


def _source(name: str, value: Any, modules: dict[str, set[str]]) -> str:
    """The value as code, or else `name`. `modules` collects what the code must import."""
    if isinstance(value, np.generic):
        value = value.item()
    if name in LISTS and (path := file_named(value)) is not None:
        value = f"@{path.name}"
    if isinstance(value, PathLike):
        value = Path(value).name
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, list | tuple) and len(value) <= MOST_ITEMS:
        items = ", ".join(_source(name, item, modules) for item in value)
        return f"({items},)" if isinstance(value, tuple) and value else f"[{items}]"
    if hasattr(value, "get_params"):
        kind = type(value)
        modules.setdefault(_public_module(kind), set()).add(kind.__name__)
        settings = _changed(value.get_params(deep=False), kind)
        return f"{kind.__name__}({', '.join(_keywords(settings, modules))})"
    if callable(value) and getattr(value, "__name__", "").isidentifier():
        modules.setdefault(_public_module(value), set()).add(value.__name__)
        return value.__name__
    if isinstance(value, dict):
        return repr(value)
    return name


def _public_module(defined: Any) -> str:
    module: str = defined.__module__
    return "featsieve" if module.startswith("featsieve.") else module.split("._")[0]


def _changed(arguments: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    defaults = {name: one.default for name, one in signature(function).parameters.items()}
    return {
        name: value for name, value in arguments.items() if repr(value) != repr(defaults.get(name))
    }


def _unlisted(value: Any) -> Any:
    """`read_dataset` takes one name as it takes a list of one."""
    if not isinstance(value, list | tuple):
        return value
    return value[0] if len(value) == 1 else list(value)
