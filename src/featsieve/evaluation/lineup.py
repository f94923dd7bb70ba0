"""The methods and the sizes that an evaluation compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.evaluation.predictions import ALL, COMBINED, COVARIATES, Line
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.splitting import LARGE_STUDY
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.selectors.adapter import FixedPanel
from featsieve.selectors.arguments import check_choice, check_count
from featsieve.selectors.baseline import METHODS, USUAL_SIZES
from featsieve.selectors.selector import RankingSelector


@dataclass(frozen=True)
class Lineup:
    selectors: dict[str, RankingSelector]
    frozen: dict[str, PanelModel]
    baselines: list[str]
    sizes: list[int]
    eligible: HostArray  # the columns that baselines may use
    headline: Line  # the first method at its own size
    shipped: Line  # the line whose predictor is the one that a model would have
    is_thrifty: bool  # a large study, which gives its evidence no more work than it needs

    @classmethod
    def of(
        cls,
        setup: Setup,
        baselines: Any,
        ks: Any,
        headline_k: int | None,
        chosen: RankingSelector | None,
    ) -> Self:
        given, width = setup.contenders, setup.table.shape[1]
        frozen = {name: one for name, one in given.items() if isinstance(one, PanelModel)}
        selectors = {name: one for name, one in given.items() if name not in frozen}
        rules = [one.constraints(None, width) for one in selectors.values()]
        eligible = np.flatnonzero(setup.audit.kinds != "unused")
        if rules:  # baselines are the first selector's yardstick
            eligible = np.setdiff1d(eligible, rules[0].columns_of(rules[0].excluded))
        least = max([1, *(len(one.included) for one in rules)])
        # Without a target, a column must be left to reconstruct.
        most = len(eligible) - (not setup.samples.target.supervised and len(eligible) == width)
        most = min([most, *(one.n_eligible for one in rules)])

        own = {name: _own_size(one) for name, one in given.items()}
        searching = [name for name, one in selectors.items() if not isinstance(one, FixedPanel)]
        if ks is None:
            usual = USUAL_SIZES if searching else ()
            ks = [k for k in (*usual, *own.values()) if k and least <= k <= most]
        sizes = {check_count("ks", k, least) for k in np.ravel(ks).tolist()}
        sizes |= {size for name in searching if (size := own[name])}
        if chosen is not None and chosen.ranks_every_feature():
            sizes.add(chosen.n_features_to_select_)
        headline = Line(*next(iter(own.items())))
        if headline_k is not None:
            first = selectors.get(headline.method)
            if first is None or not first.ranks_every_feature():
                raise ValueError(f"{parameter('headline_k')} needs a selector that ranks features.")
            headline = Line(headline.method, check_count("headline_k", headline_k, least))
            sizes.add(headline_k)
        if max(sizes, default=0) > most:
            raise ValueError(
                f"Cannot select {max(sizes)} features: there are {most} to choose from."
            )
        is_combined = setup.model.use_covariates and headline.method not in frozen
        shipped = Line(COMBINED, headline.k) if is_combined else headline
        is_thrifty = chosen is not None and setup.samples.size >= LARGE_STUDY
        names = _baselines(baselines, setup)
        clinical = frozen[headline.method].clinical_model() if headline.method in frozen else None
        if clinical is not None and clinical.finds_covariates(setup.samples.covariates):
            frozen[COVARIATES] = clinical
        return cls(selectors, frozen, names, sorted(sizes), eligible, headline, shipped, is_thrifty)


def _own_size(method: RankingSelector | PanelModel) -> int | None:
    return len(method.panel_) if isinstance(method, PanelModel) else method.requested_size()


def _baselines(asked: Sequence[str] | str | None, setup: Setup) -> list[str]:
    """Those of the baselines that can be fitted, and that are not among the methods already."""
    given, target = setup.contenders, setup.samples.target
    names = list(dict.fromkeys([asked] if isinstance(asked, str) else asked or ()))
    for name in names:
        check_choice("baselines", name, (ALL, *METHODS))
    reserved = [*names, *([] if setup.samples.covariates is None else [COVARIATES, COMBINED])]
    for name in given.keys() & reserved:
        if isinstance(one := given[name], PanelModel) or one.method_name() != name:
            raise ValueError(f"{name!r} is the name of a baseline. Give yours another.")
    if not target.can_be_learnt():
        return []
    return [name for name in names if name not in given and (name != ALL or target.supervised)]
