"""The methods that `evaluate` compares, and the panels that each chooses from training rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from featsieve.data.columns import Columns
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.fitting import fixed_folds, fold_rankings, folds_of
from featsieve.model.prediction.training import FoldPanel
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.arguments import check_choice, check_count, check_each
from featsieve.selectors.baseline import METHODS, USUAL_SIZES, Baseline
from featsieve.selectors.fitting import reselect
from featsieve.selectors.selector import RankingSelector

ALL, RANDOM, COVARIATES, COMBINED = "all", "random", "covariates", "combined"

Line = tuple[str, int | None]  # a method, and its size unless each fold chooses one
Method = RankingSelector | PanelModel | HostArray  # the last is a fixed panel's columns


class Panel(NamedTuple):
    method: str
    k: int
    columns: HostArray
    auto_k: bool = False  # whether the fold chose k
    folds: Sequence[FoldPanel] = ()  # if its predictor is to be calibrated
    ranked: bool = False  # whether the columns come best first

    @property
    def line(self) -> Line:
        """What it has in common with its like in other folds: a row of the summary."""
        return self.method, None if self.auto_k else self.k


def methods_of(given: Any, columns: Columns, ks: Any) -> dict[str, Method]:
    """Selectors, fixed panels and fitted models, by the name that each has in the results."""
    largest = None if ks is None else max(np.ravel(ks).tolist(), default=None)
    if isinstance(given, Mapping):
        if not given:
            raise ValueError("selectors is empty.")
        return {str(name): _method(one, columns, largest) for name, one in given.items()}
    alone = hasattr(given, "fit") or all(map(np.isscalar, check_each("selectors", given)))
    methods: dict[str, Method] = {}
    for one in [given] if alone else given:
        method = _method(one, columns, largest)
        name = _name(method)
        methods[f"{name} {len(methods) + 1}" if name in methods else name] = method
    return methods


def _method(given: Any, columns: Columns, largest: int | None) -> Method:
    if isinstance(given, PanelModel):
        return given
    if hasattr(given, "fit"):
        return as_selector(given, largest)
    return np.unique(columns.find("The panel", check_each("A panel", given)))


def _name(method: Method) -> str:
    if isinstance(method, RankingSelector):
        return method.method_name()
    return "PanelModel" if isinstance(method, PanelModel) else "panel"


@dataclass(frozen=True)
class Comparison:
    selectors: dict[str, RankingSelector]  # unfitted, their constraints by position
    fixed: dict[str, HostArray]
    models: dict[str, PanelModel]
    baselines: list[str]
    ks: list[int]
    excluded: HostArray  # the columns that baselines may not use
    headline: Line  # the line of the first method at its own size

    @classmethod
    def of(
        cls,
        methods: dict[str, Method],
        baselines: Sequence[str],
        ks: Any,
        headline_k: int | None,
        columns: Columns,
        cohort: Samples,
    ) -> Self:
        models = {name: one for name, one in methods.items() if isinstance(one, PanelModel)}
        fixed = {name: one for name, one in methods.items() if isinstance(one, np.ndarray)}
        selectors: dict[str, RankingSelector] = {}
        excluded = np.arange(0)
        # Without a target, a column must be left to reconstruct.
        least, most = 1, columns.width if cohort.target.supervised else columns.width - 1
        for name, selector in methods.items():
            if isinstance(selector, RankingSelector):
                rules = selector.constraints(columns.names, columns.width)
                if not selectors:  # baselines are the first selector's yardstick
                    excluded = rules.columns_of(rules.excluded)
                selectors[name] = selector.with_constraints(rules)
                least, most = max(least, len(rules.included)), min(most, rules.n_eligible)

        own = {name: _own_size(method) for name, method in methods.items()}
        if ks is None:
            usual = USUAL_SIZES if selectors else ()
            ks = [k for k in (*usual, *own.values()) if k and least <= k <= most]
        sizes = {check_count("ks", k, least) for k in np.ravel(ks).tolist()}
        sizes |= {size for name in selectors if (size := own[name])}
        headline = next(iter(own.items()))
        if headline_k is not None:
            first = selectors.get(headline[0])
            if first is None or not first.ranks_every_feature():
                raise ValueError(f"{parameter('headline_k')} needs a selector that ranks features.")
            headline = headline[0], check_count("headline_k", headline_k, least)
            sizes.add(headline_k)
        if max(sizes, default=0) > most:
            raise ValueError(
                f"Cannot select {max(sizes)} features: there are {most} to choose from."
            )
        baselines = _baselines(baselines, methods, cohort)
        return cls(selectors, fixed, models, baselines, sorted(sizes), excluded, headline)

    def panels(
        self, table: Table, cohort: Samples, seed: int, calibrated: Callable[[Line], bool]
    ) -> list[Panel]:
        """Every panel but those of the fitted models, as chosen from these rows."""

        def with_folds(fitted: RankingSelector, given: Samples, own: list[Panel]) -> list[Panel]:
            if not any(calibrated(panel.line) for panel in own):
                return own
            rankings = fold_rankings(fitted, table, given, seed)
            return [
                panel._replace(folds=folds_of(rankings, _size_in(fitted, panel)))
                if calibrated(panel.line)
                else panel
                for panel in own
            ]

        def fixed(name: str, columns: HostArray) -> Panel:
            wanted = calibrated((name, len(columns)))
            folds = fixed_folds(columns, cohort, seed) if wanted else ()
            return Panel(name, len(columns), columns, folds=folds)

        panels = []
        for name, selector in self.selectors.items():
            brief = selector.for_panels_up_to(max(self.ks)) if self.ks else selector
            fitted = reselect(cohort, brief, table, seed)
            panels += with_folds(fitted, cohort, self._selected(name, fitted))
        # A baseline gets as many columns as the first selector took, whatever its K counts.
        first = next(iter(self.selectors), None)
        widths = {(k, False): k for k in self.ks}
        matched = (
            p for p in panels if p.method == first and p.line in (self.headline, (first, p.k))
        )
        widths |= {(p.k, p.auto_k): len(p.columns) for p in matched}
        panels += [fixed(name, columns) for name, columns in self.fixed.items()]
        eligible = np.delete(np.arange(table.shape[1]), self.excluded)
        plain = replace(cohort, covariates=None, sample_weight=None)
        largest = min(max(widths.values(), default=1), len(eligible))
        for name in self.baselines:
            if name == ALL:
                panels.append(fixed(name, eligible))
                continue
            baseline = Baseline(largest, method=name, exclude=self.excluded)
            fitted = reselect(plain, baseline, table, seed)
            order = fitted.panel()
            own = [
                Panel(name, k, order[:width], auto, ranked=name != "random")
                for (k, auto), width in widths.items()
            ]
            panels += with_folds(fitted, plain, own)
        return panels

    def _selected(self, name: str, fitted: RankingSelector) -> list[Panel]:
        ranked = fitted.ranks_every_feature()
        panels = [Panel(name, k, fitted.panel(k)) for k in (self.ks if ranked else [])]
        if fitted.requested_size() is None:
            panels.append(Panel(name, fitted.n_features_to_select_, fitted.panel(), auto_k=True))
        return [panel._replace(ranked=ranked) for panel in panels]


def _size_in(fitted: RankingSelector, panel: Panel) -> int:
    """The size, as this selector counts it, that gives so many columns."""
    return int(np.searchsorted(fitted.panel_widths(), len(panel.columns))) + 1


def _own_size(method: Method) -> int | None:
    if isinstance(method, RankingSelector):
        return method.requested_size()
    return len(method.panel_names_ if isinstance(method, PanelModel) else method)


def _baselines(asked: Sequence[str], methods: dict[str, Method], cohort: Samples) -> list[str]:
    """Those of the baselines that can be fitted, and that are not among the methods already."""
    names = list(dict.fromkeys([asked] if isinstance(asked, str) else asked or ()))
    for name in names:
        check_choice("baselines", name, (ALL, *METHODS))
        if name in methods and _name(methods[name]) != name:
            raise ValueError(f"{name!r} is the name of a baseline. Give yours another.")
    if cohort.covariates is not None and (taken := methods.keys() & {COVARIATES, COMBINED}):
        raise ValueError(f"{taken.pop()!r} is the name of a baseline. Give yours another.")
    if not cohort.target.can_be_learnt():
        return []
    unfit = [] if cohort.target.supervised else [ALL]
    return [name for name in names if name not in methods and name not in unfit]
