"""Whatever the user gives to be tested, as selectors for one table or as fitted models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from featsieve.data.columns import file_named
from featsieve.data.lists import Catalogue
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.selectors.adapter import FixedPanel, as_selector
from featsieve.selectors.arguments import check_each
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.named import Method
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.target import Task

Contender = RankingSelector | PanelModel


def each_given(given: Any) -> list[tuple[str | None, Any]]:
    """With its name, if the user gave it one."""
    if isinstance(given, Mapping):
        if not given:
            raise ValueError("selectors is empty.")
        return [(str(name), one) for name, one in given.items()]
    is_one = hasattr(given, "fit") or isinstance(given, Method)
    is_one = is_one or all(map(np.isscalar, check_each("selectors", given)))
    return [(None, one) for one in ([given] if is_one else given)]


def with_filter_size(given: Any, ks: Any) -> Any:
    """A scikit-learn filter is scored up to the largest size that was asked for."""
    largest = None if ks is None else max(np.ravel(ks).tolist(), default=None)

    def sized(one: Any) -> Any:
        return as_selector(one, largest) if hasattr(one, "score_func") else one

    if isinstance(given, Mapping):
        return {name: sized(one) for name, one in given.items()}
    return [sized(one) for _, one in each_given(given)]


def declared_task(given: Any) -> Task | None:
    """The task that it was fitted for, or else is set to."""
    if isinstance(given, PanelModel):
        given.check_can_predict()
        return given.task_
    if not hasattr(given, "fit"):
        return None
    return getattr(given, "task_", None) or as_selector(given).declared_task()


def contenders(
    given: list[tuple[str | None, Any]], catalogue: Catalogue, task: Task, size: Any
) -> dict[str, Contender]:
    """By the name that each has in the results. `size` replaces that of every selector."""
    found: dict[str, Contender] = {}
    for name, one in given:
        contender = one if isinstance(one, PanelModel) else _selector(one, catalogue, task, size)
        name = name or ("PanelModel" if one is contender else contender.method_name())
        found[f"{name} {len(found) + 1}" if name in found else name] = contender
    return found


def with_defaults(selector: RankingSelector, **defaults: Any) -> RankingSelector:
    """A copy with these settings, where it or the selector inside it takes them and has none."""
    settings = selector.get_params(deep=False)
    if isinstance(inner := settings.get("selector"), RankingSelector):
        selector = clone(selector).set_params(selector=with_defaults(inner, **defaults))
    unset = {name for name, value in settings.items() if value is None or value is False}
    return clone(selector).set_params(**{name: defaults[name] for name in unset & defaults.keys()})


def resized(selector: Any, task: Task, size: Any) -> Any:
    """A selector of this size, from a method's name, a `Method` or a selector."""
    if selector is None or isinstance(selector, str):
        selector = Method(selector or "sieve")
    if isinstance(selector, Method):
        selector = selector.for_task(task)
    if size is None:
        return selector
    if "n_features_to_select" not in selector.get_params():
        raise ValueError(
            f"A {type(selector).__name__} has no {parameter('n_features_to_select')}. Set the "
            "size on the selector itself."
        )
    return clone(selector).set_params(n_features_to_select=size)


def _selector(given: Any, catalogue: Catalogue, task: Task, size: Any) -> RankingSelector:
    if hasattr(given, "fit") or isinstance(given, Method):
        return _by_position(as_selector(resized(given, task, size)), catalogue)
    return FixedPanel(np.unique(catalogue.find("The panel", check_each("A panel", given))))


def _by_position(selector: RankingSelector, catalogue: Catalogue) -> RankingSelector:
    """A copy whose lists of names, second names, files and columns of `var` are looked up."""
    settings = selector.get_params(deep=False)
    if isinstance(inner := settings.get("selector"), RankingSelector):
        return clone(selector).set_params(selector=_by_position(inner, catalogue))
    if isinstance(costs := settings.get("costs"), str) and file_named(costs) is None:
        settings["costs"] = catalogue.column(costs).to_numpy(object, na_value=1)
    catalogue.refuse_ambiguous(parameter("include"), settings.get("include"))
    return selector.with_constraints(Constraints.of(settings, catalogue))
