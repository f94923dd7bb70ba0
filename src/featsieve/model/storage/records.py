"""Objects of the listed classes as records: a `kind`, and a field for each attribute."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import partial
from inspect import signature
from typing import Any, get_type_hints

import msgspec
import numpy as np
from msgspec import NODEFAULT, UNSET

from featsieve.model.storage.fields import Check, Field, Sizes, no_check, require
from featsieve.model.storage.ranking import as_saved_selector
from featsieve.model.storage.values import decode, encode

# A field has its attribute's name without the outer underscores, but for these. An attribute that
# is renamed after a release keeps its word here.
WORDS = {
    "n_features_in_": "n_features",
    "feature_names_in_": "feature_names",
    "kind": "family",  # a record has a kind and settings of its own
    "settings": "tuned_settings",
}


class NotSavableError(ValueError):
    """The format has no words for a part of the model."""


class MalformedError(ValueError):
    """A document does not follow the schema. `place` is the path of the field at fault."""

    def __init__(self, problem: str, *place: str) -> None:
        super().__init__(f"{'.'.join(place)} {problem}")
        self.problem, self.place = problem, place


class Record:
    """How a class is saved: a dataclass by its fields, or an estimator by its settings and state.

    `listed` gives attributes a `Field` or a type, and they are read in that order. A dataclass's
    other fields follow, with its own annotations and defaults. `check` tests what no single field
    can, and sets the attributes that follow from the saved ones.
    """

    def __init__(self, cls: type, check: Check = no_check, /, **listed: Any) -> None:
        self.cls, self.check = cls, check
        self.fields = {
            name: each if isinstance(each, Field) else Field(each) for name, each in listed.items()
        }
        for own in fields(cls) if is_dataclass(cls) else ():
            field = self.fields.get(own.name) or Field(get_type_hints(cls)[own.name])
            has_default = own.default is not MISSING or own.default_factory is not MISSING
            self.fields[own.name] = field.otherwise(UNSET) if has_default else field
        self.settings = [] if is_dataclass(cls) else list(signature(cls).parameters)


class Schema:
    """Writes and reads documents. It builds no class but those of its `records`, by their kinds.

    An estimator among the settings of another is not `fitted`, and has only settings itself.
    """

    def __init__(self, records: Mapping[str, Record]) -> None:
        self.records = records
        self.kinds = {record.cls: kind for kind, record in records.items()}

    def write(self, value: Any, *, fitted: bool = True) -> dict[str, Any]:
        if type(value) not in self.kinds:  # a subclass would come back as something else
            raise NotSavableError(
                f"A {type(value).__name__} cannot be saved: the format holds only featsieve's own "
                "estimators, scikit-learn's splitters and plain values."
            )
        node: dict[str, Any] = {"kind": self.kinds[type(value)]}
        record, state = self.records[node["kind"]], vars(value)
        if record.settings:
            node["settings"] = {n: self._encoded(n, state[n], False) for n in record.settings}
        for name, field in record.fields.items():
            if fitted and name in state:
                content = list(state[name]) if field.is_array else state[name]
                node[word_for(name)] = self._encoded(name, content, True)
        return node

    def _encoded(self, name: str, value: Any, fitted: bool) -> Any:
        if word_for(name) == "selector" and value is not None and type(value) not in self.kinds:
            value = as_saved_selector(value)
        return encode(value, partial(self.write, fitted=fitted))

    def read(self, node: Any, sizes: Sizes, *, fitted: bool = True) -> Any:
        rest = dict(node)
        kind = rest.pop("kind", None)
        require(kind in list(self.records), f"is of the kind {kind!r}, which is not registered")
        record = self.records[kind]
        settings = self._settings(record, rest.pop("settings", {})) if record.settings else {}
        state = self.attributes(record.fields if fitted else {}, rest, sizes)
        if is_dataclass(record.cls):
            value = record.cls(**state)
        else:
            vars(value := record.cls(**settings)).update(state)
        if fitted:
            record.check(value, sizes)
        return value

    def _settings(self, record: Record, node: Any) -> dict[str, Any]:
        """One that the file lacks is younger than it, and has its default."""
        optional = dict.fromkeys(record.settings, Field(Any, default=UNSET))
        return self.attributes(optional, msgspec.convert(node, dict), {}, fitted=False)

    def attributes(
        self, by_name: Mapping[str, Field], node: Any, sizes: Sizes, *, fitted: bool = True
    ) -> dict[str, Any]:
        if unknown := node.keys() - set(map(word_for, by_name)):
            raise MalformedError("is unknown to this version", min(unknown))
        state = {}
        for name, field in by_name.items():
            try:
                content = node.get(word_for(name), field.default)
                require(content is not NODEFAULT, "is missing")
                if content is not UNSET:
                    state[name] = self._value(field, content, sizes, fitted)
            except MalformedError as error:
                raise MalformedError(error.problem, word_for(name), *error.place) from None
            except msgspec.ValidationError as error:
                raise MalformedError(f"has another type ({error})", word_for(name)) from None
            except (TypeError, ValueError) as error:
                raise MalformedError(str(error), word_for(name)) from None
        return state

    def _value(self, field: Field, node: Any, sizes: Sizes, fitted: bool) -> Any:
        def read_part(record: Any) -> Any:
            own = {inner: sizes[outer] for inner, outer in field.shared.items() if outer in sizes}
            value = self.read(record, own, fitted=fitted)
            sizes.update(
                {outer: own[inner] for inner, outer in field.shared.items() if inner in own}
            )
            return value

        value = msgspec.convert(decode(node, read_part), field.type, dec_hook=_as_numpy)
        if value is not None:
            field.check(value, sizes)
        return np.array(value, dtype=object) if field.is_array else value


def _as_numpy(_: type, value: Any) -> Any:
    """For the types that msgspec does not know. NumPy's scalars were written as plain ones."""
    return np.float64(value) if isinstance(value, float) else value


def word_for(attribute: str) -> str:
    return WORDS.get(attribute, attribute.strip("_"))
