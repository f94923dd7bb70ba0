"""A panel alone, without the evidence for it."""

from typing import Any

import pandas as pd

from featsieve.data.conversion import as_table
from featsieve.data.dataset import Dataset
from featsieve.messages import parameter
from featsieve.preprocessing.normalisation import normalised
from featsieve.selectors.fitting import select
from featsieve.selectors.selector import RankingSelector
from featsieve.study.inputs import Inputs
from featsieve.study.methods import selector_for, set_up, suited_to
from featsieve.study.notes import tell
from featsieve.study.plan import Plan


def select_panel(
    data: Dataset,
    *,
    n_features_to_select: int | None,
    selector: Any,
    n_jobs: int | None,
    random_state: int,
    verbose: bool,
    **settings: Any,
) -> pd.DataFrame:
    """The head of the ranking that `run_study` gives for the same parameters."""
    plan = Plan(**settings)
    inputs = Inputs.of(suited_to(selector, data), plan)
    selector = selector_for(inputs, selector, n_features_to_select)
    tell(*inputs.notes)

    selector = set_up(selector, inputs, n_jobs=n_jobs, seed=random_state, verbose=verbose)
    names = inputs.data.feature_names
    table = normalised(as_table(inputs.data.X), inputs.normalize, names)
    fitted = select(inputs.cohort, selector, table, names, random_state)
    tell_choices(fitted)
    tell(*getattr(fitted, "unmet_", ()))
    return ranking(fitted).head(len(fitted.panel())).join(inputs.data.feature_facts, on="feature")


def ranking(selector: RankingSelector) -> pd.DataFrame:
    largest = len(selector.panel_widths())
    columns = selector.panel(largest)
    return pd.DataFrame(
        {
            "rank": selector.panel_ranks()[columns],
            "feature": selector.panel_names(largest),
            "score": [float(f"{score:.4g}") for score in selector.scores_[columns]],
        }
    )


def tell_choices(selector: RankingSelector) -> None:
    """What a fitted selector chose for itself."""
    if chosen := getattr(selector, "best_params_", None):
        tell("Chose " + ", ".join(f"{name}={value}" for name, value in chosen.items()) + ".")
    if selector.requested_size() is None:
        size = selector.n_features_to_select_
        tell(f"Chose a panel of {size} (see {parameter('n_features_to_select')}).")
