"""What a saved attribute may hold: a type, which msgspec checks, and the lengths of its axes.

Lengths have names, such as "features". Within a record, a name stands for one number.
"""

from abc import ABCMeta
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from types import GenericAlias
from typing import Any, Self

import numpy as np
from msgspec import NODEFAULT

Sizes = dict[str, int]
Check = Callable[[Any, Sizes], None]


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def agree(sizes: Sizes, name: str, size: int) -> None:
    expected = sizes.setdefault(name, size)
    require(size == expected, f"has {size} {name} in place of {expected}")


def check_positions(places: Collection[int], sizes: Sizes, among: str) -> None:
    require(all(0 <= place < sizes[among] for place in places), f"points outside the {among}")
    require(len(set(places)) == len(places), "has a position twice")


def no_check(value: Any, sizes: Sizes) -> None:
    pass


@dataclass(frozen=True)
class Field:
    """`default` is what a file without the field means; `msgspec.UNSET` leaves it unset.

    `shared` maps the lengths of a record within the field to those of the field's own record.
    """

    type: Any
    check: Check = field(default=no_check)
    default: Any = NODEFAULT
    shared: Mapping[str, str] = field(default_factory=dict)
    is_array: bool = False

    def __or__(self, _: None) -> Self:
        return replace(self, type=self.type | None)

    def otherwise(self, default: Any) -> Self:
        return replace(self, default=default)


def size(name: str) -> Field:
    return Field(int, lambda number, sizes: agree(sizes, name, number))


def array(kinds: str, *axes: str | None, among: str | None = None) -> Field:
    """Of one of NumPy's `kinds` of type, or of any. An axis of None may have any length.

    With `among`, it holds distinct positions along that length.
    """

    def check(values: Any, sizes: Sizes) -> None:
        require(not kinds or values.dtype.kind in kinds, f"has values of type {values.dtype}")
        require(values.ndim == len(axes), f"has {values.ndim} axes in place of {len(axes)}")
        for axis, length in zip(axes, values.shape, strict=True):
            if axis is not None:
                agree(sizes, axis, length)
        if among:
            check_positions(values, sizes, among)

    return Field(np.ndarray, check)


def floats(*axes: str | None) -> Field:
    return array("f", *axes)


def positions(axis: str | None, *, among: str) -> Field:
    return array("iu", axis, among=among)


def names(axis: str) -> Field:
    """A list of text, which is an array of objects in memory."""
    return Field(list[str], lambda values, sizes: agree(sizes, axis, len(values)), is_array=True)


def any_of(*classes: type) -> Any:
    """A type that msgspec checks with `isinstance`. It takes no union of arbitrary classes."""
    union = ABCMeta(" | ".join(kind.__name__ for kind in classes), (), {})
    for kind in classes:
        union.register(kind)
    return union


def part(*classes: type, **shared: str) -> Field:
    """A record of one of these classes. `inputs="panel"` says that its inputs are our panel."""
    return Field(any_of(*classes), shared=shared)


def several(container: type, item: Field) -> Field:
    def check(values: Any, sizes: Sizes) -> None:
        for value in values:
            item.check(value, sizes)

    items = (item.type, ...) if container is tuple else item.type
    return replace(item, type=GenericAlias(container, items), check=check)
