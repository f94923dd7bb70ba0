"""The forms that a field of a document can have. Each one writes a value and reads it back.

A document is a tree of dicts, lists, JSON's scalars and NumPy arrays. Lengths have names, such as
"features", and a name must stand for the same number wherever a model uses it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

Sizes = dict[str, int]
UNSET: Any = object()


class NotSavableError(ValueError):
    """The format has no words for a part of the model."""


class MalformedError(ValueError):
    """A document does not follow the schema. `place` is the path of the field at fault."""

    def __init__(self, problem: str, *place: str) -> None:
        super().__init__(f"{'.'.join(place)} {problem}")
        self.problem, self.place = problem, place


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise MalformedError(problem)


def agree(sizes: Sizes, name: str, size: int) -> None:
    expected = sizes.setdefault(name, size)
    require(size == expected, f"has {size} {name} in place of {expected}")


class Form(Protocol):
    def write(self, value: Any) -> Any: ...

    def read(self, node: Any, sizes: Sizes) -> Any: ...


class Scalar:
    def __init__(self, description: str, *types: type) -> None:
        self.description, self.types = description, types

    def write(self, value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    def read(self, node: Any, sizes: Sizes) -> Any:
        require(type(node) in self.types, f"is not {self.description}")
        return node


FLAG = Scalar("true or false", bool)
INTEGER = Scalar("a whole number", int)
NUMBER = Scalar("a number", int, float)
TEXT = Scalar("text", str)


class Size(Scalar):
    """The number that a name of a length stands for."""

    def __init__(self, name: str) -> None:
        super().__init__("a whole number", int)
        self.name = name

    def read(self, node: Any, sizes: Sizes) -> int:
        agree(sizes, self.name, super().read(node, sizes))
        return node


class Array:
    """An array whose type is of one of NumPy's `kinds`. An axis of None may have any length."""

    def __init__(self, kinds: str, *axes: str | None) -> None:
        self.kinds, self.axes = kinds, axes

    def write(self, value: Any) -> Any:
        return np.asarray(value)

    def read(self, node: Any, sizes: Sizes) -> Any:
        require(isinstance(node, np.ndarray), "is not an array")
        require(node.dtype.kind in self.kinds, f"has values of type {node.dtype}")
        require(node.ndim == len(self.axes), f"has {node.ndim} axes in place of {len(self.axes)}")
        for axis, length in zip(self.axes, node.shape, strict=True):
            if axis is not None:
                agree(sizes, axis, length)
        return node


class Positions(Array):
    """Distinct places, from 0, along a length that an earlier field has fixed."""

    def __init__(self, axis: str | None, *, among: str) -> None:
        super().__init__("iu", axis)
        self.among = among

    def read(self, node: Any, sizes: Sizes) -> Any:
        places, count = super().read(node, sizes), sizes[self.among]
        require(((places >= 0) & (places < count)).all(), f"points outside the {self.among}")
        require(len(np.unique(places)) == len(places), "has a position twice")
        return places


class NumberOrVector(Array):
    """One number for each place along an axis, or a bare number if there is no such axis."""

    def __init__(self, axis: str) -> None:
        super().__init__("f", axis)

    def read(self, node: Any, sizes: Sizes) -> Any:
        if isinstance(node, np.ndarray) and node.ndim == 0:
            return super().read(node.reshape(1), sizes)[0]
        return super().read(node, sizes)


@dataclass(frozen=True)
class Nullable:
    form: Form

    def write(self, value: Any) -> Any:
        return None if value is None else self.form.write(value)

    def read(self, node: Any, sizes: Sizes) -> Any:
        return None if node is None else self.form.read(node, sizes)


@dataclass(frozen=True)
class ListOf:
    form: Form

    def write(self, value: Any) -> list[Any]:
        return [self.form.write(item) for item in value]

    def read(self, node: Any, sizes: Sizes) -> list[Any]:
        require(isinstance(node, list), "is not a list")
        return [self.form.read(item, sizes) for item in node]


@dataclass(frozen=True)
class Names:
    """A list of text, which is an array of objects in memory."""

    axis: str

    def write(self, value: Any) -> list[str]:
        return ListOf(TEXT).write(value)

    def read(self, node: Any, sizes: Sizes) -> Any:
        names = ListOf(TEXT).read(node, sizes)
        agree(sizes, self.axis, len(names))
        return np.array(names, dtype=object)


class Part:
    """A form with lengths of its own. `inputs="panel"` says that its inputs are our panel."""

    def __init__(self, form: Form, **shared: str) -> None:
        self.form, self.shared = form, shared

    def write(self, value: Any) -> Any:
        return self.form.write(value)

    def read(self, node: Any, sizes: Sizes) -> Any:
        own = {inner: sizes[outer] for inner, outer in self.shared.items() if outer in sizes}
        value = self.form.read(node, own)
        sizes.update({outer: own[inner] for inner, outer in self.shared.items() if inner in own})
        return value


@dataclass(frozen=True)
class Field:
    """Where an object keeps the value of a field.

    `default` is what a document that lacks the field is taken to say. An attribute that is
    `optional` may be unset, which is written as null.
    """

    attribute: str
    form: Form
    default: Any = UNSET
    optional: bool = False

    def write(self, owner: Any) -> Any:
        if self.optional and not hasattr(owner, self.attribute):
            return None
        return self.form.write(getattr(owner, self.attribute))


@dataclass(frozen=True)
class Fields:
    """Some of an object's attributes, by their words in the document. They are read in order."""

    by_word: Mapping[str, Field]

    def write(self, value: Any) -> dict[str, Any]:
        return {word: field.write(value) for word, field in self.by_word.items()}

    def read(self, node: Any, sizes: Sizes) -> dict[str, Any]:
        require(isinstance(node, dict), "is not a record")
        if unknown := node.keys() - self.by_word.keys():
            raise MalformedError("is unknown to this version", min(unknown))
        attributes = {}
        for word, field in self.by_word.items():
            content = node.get(word, field.default)
            try:
                require(content is not UNSET, "is missing")
                if content is not None or not field.optional:
                    attributes[field.attribute] = field.form.read(content, sizes)
            except MalformedError as error:
                raise MalformedError(error.problem, word, *error.place) from None
        return attributes


@dataclass(frozen=True)
class Record:
    """A value object. `build` takes its attributes by name.

    `check` tests what no single field can, and raises `MalformedError`.
    """

    build: Callable[..., Any]
    fields: Mapping[str, Field]
    check: Callable[[Any, Sizes], None] | None = None

    def write(self, value: Any) -> dict[str, Any]:
        return Fields(self.fields).write(value)

    def read(self, node: Any, sizes: Sizes) -> Any:
        value = self.build(**Fields(self.fields).read(node, sizes))
        if self.check:
            self.check(value, sizes)
        return value


@dataclass(frozen=True)
class Variants:
    """A value object of one of several classes, each of which builds one of these records."""

    records: Mapping[str, Record]

    def write(self, value: Any) -> dict[str, Any]:
        word = word_for(value, {word: record.build for word, record in self.records.items()})
        return {"kind": word, **self.records[word].write(value)}

    def read(self, node: Any, sizes: Sizes) -> Any:
        word, fields = split_off("kind", node)
        return looked_up(word, self.records).read(fields, sizes)


@dataclass(frozen=True)
class Word:
    """One of a few classes whose instances have no state."""

    classes: Mapping[str, type]

    def write(self, value: Any) -> str:
        return word_for(value, self.classes)

    def read(self, node: Any, sizes: Sizes) -> Any:
        return looked_up(node, self.classes)()


def split_off(word: str, node: Any) -> tuple[Any, dict[str, Any]]:
    """The field that says how to read a record, and the other fields."""
    require(isinstance(node, dict), "is not a record")
    if word not in node:
        raise MalformedError("is missing", word)
    others = dict(node)
    return others.pop(word), others


def word_for(value: Any, classes: Mapping[str, Any]) -> str:
    """A subclass does not count, since it would come back as something else."""
    for word, candidate in classes.items():
        if type(value) is candidate:
            return word
    raise NotSavableError(
        f"A {type(value).__name__} cannot be saved: the format holds only featsieve's own "
        "estimators, scikit-learn's splitters and plain values."
    )


def looked_up(word: Any, table: Mapping[str, Any]) -> Any:
    require(isinstance(word, str) and word in table, f"is of the unknown kind {word!r}")
    return table[word]
