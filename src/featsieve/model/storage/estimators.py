"""The forms of estimators: a kind, its settings, and what it has learnt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from featsieve.model.storage.forms import (
    TEXT,
    Field,
    Fields,
    Sizes,
    looked_up,
    split_off,
    word_for,
)
from featsieve.model.storage.values import VALUE
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.selector import RankingSelector


def settings(*words: str, **others: Field) -> dict[str, Field]:
    """Parameters that have the name of their word and hold any value, and then the others."""
    return {word: Field(word, VALUE) for word in words} | others


@dataclass(frozen=True)
class Kind:
    """One kind of estimator.

    `complete` sets the attributes that follow from the saved ones, and tests what no single
    field can.
    """

    estimator: type
    settings: Mapping[str, Field]
    learnt: Mapping[str, Field]
    complete: Callable[[Any], None] | None = None

    def write(self, model: Any, *, fitted: bool) -> dict[str, Any]:
        node = {"settings": Fields(self.settings).write(model)}
        return node | Fields(self.learnt).write(model) if fitted else node

    def read(self, node: Any, sizes: Sizes, *, fitted: bool) -> Any:
        parameters = Field("parameters", Fields(self.settings))
        learnt = self.learnt if fitted else {}
        attributes = Fields({"settings": parameters, **learnt}).read(node, sizes)
        model = self.estimator(**attributes.pop(parameters.attribute))
        for name, value in attributes.items():
            setattr(model, name, value)
        if fitted and self.complete:
            self.complete(model)
        return model


@dataclass(frozen=True)
class OneOf:
    """An estimator of one of these kinds. One that is not `fitted` has only its settings."""

    kinds: Mapping[str, Kind]
    fitted: bool = True

    def write(self, value: Any) -> dict[str, Any]:
        word = word_for(value, {word: kind.estimator for word, kind in self.kinds.items()})
        return {"kind": word, **self.kinds[word].write(value, fitted=self.fitted)}

    def read(self, node: Any, sizes: Sizes) -> Any:
        word, fields = split_off("kind", node)
        return looked_up(word, self.kinds).read(fields, sizes, fitted=self.fitted)


class SavedRanking(RankingSelector):
    """What is left of a selector that the format has no kind for: its name and its ranking."""

    def __init__(self, method: str) -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        raise ValueError(
            f"Only the ranking of {self.method} was saved, so it cannot be fitted again. "
            "Give the model that selector anew."
        )

    def method_name(self) -> str:
        return self.method

    def declared_task(self) -> None:
        return None


RANKING_SETTINGS = {"method": Field("method", TEXT)}


class AnySelector(OneOf):
    """A selector within a model. One of no known kind is reduced to a `SavedRanking`."""

    def write(self, value: Any) -> dict[str, Any]:
        if any(type(value) is kind.estimator for kind in self.kinds.values()):
            return super().write(value)
        ranking = SavedRanking(as_selector(value).method_name())
        if self.fitted:
            for field in self.kinds["ranking"].learnt.values():
                if hasattr(value, field.attribute):
                    setattr(ranking, field.attribute, getattr(value, field.attribute))
        return super().write(ranking)
