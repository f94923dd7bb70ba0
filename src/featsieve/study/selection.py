"""A panel alone, without the evidence for it: the first steps of every study."""

from typing import Any

import pandas as pd

from featsieve.evaluation.contenders import with_defaults
from featsieve.evaluation.setup import Setup
from featsieve.messages import parameter
from featsieve.model.training_set import TrainingSet
from featsieve.selectors.named import Method
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.univariate import each_feature
from featsieve.study.notes import tell


def set_up(data: Any, y: Any = None, *, selector: Any, **settings: Any) -> Setup:
    """With the settings of `run_study`, and its defaults."""
    if selector is None or isinstance(selector, str):
        selector = Method(selector or "sieve")
    settings.setdefault("min_detection", "auto")
    setup = Setup.of([selector], data, y, **settings)
    tell(*setup.notes)
    return setup


def chosen_panel(
    setup: Setup, training: TrainingSet, *, n_jobs: int | None, verbose: bool
) -> RankingSelector:
    """The fitted selector. Workers and progress bars are no part of it, as it may be saved."""
    selector = setup.model.selector
    if isinstance(selector, Sieve) and n_jobs == -1:
        n_jobs = None  # its folds are done before a pool of workers would have started
    fitted = training.select(with_defaults(selector, n_jobs=n_jobs, verbose=verbose))
    quiet = {"n_jobs": None, "verbose": False}
    fitted.set_params(**{name: quiet[name] for name in quiet.keys() & fitted.get_params()})
    if best := getattr(fitted, "best_params_", None):
        tell("Chose " + ", ".join(f"{name}={value}" for name, value in best.items()) + ".")
    if fitted.requested_size() is None:
        size = fitted.n_features_to_select_
        tell(f"Chose a panel of {size} (see {parameter('n_features_to_select')}).")
    return fitted


def select_panel(data: Any, *, n_jobs: int | None, verbose: bool, **settings: Any) -> pd.DataFrame:
    """The head of the ranking that `run_study` gives for the same parameters."""
    setup = set_up(data, **settings)
    fitted = chosen_panel(setup, setup.training_set(), n_jobs=n_jobs, verbose=verbose)
    tell(*getattr(fitted, "unmet_", ()), *getattr(fitted, "notes_", ()))
    return head_of(ranking(setup, fitted), len(fitted.panel()))


def head_of(ranking: pd.DataFrame, size: int) -> pd.DataFrame:
    """The panel as a command prints it, which is the same with and without a study."""
    return ranking.head(size).drop(columns=["effect", "p", "q"], errors="ignore")


def ranking(
    setup: Setup, selector: RankingSelector, training: TrainingSet | None = None
) -> pd.DataFrame:
    """With the training set, each feature is also tested by itself."""
    columns = selector.panel(len(selector.panel_widths()))
    columns = columns[setup.audit.kinds[columns] != "unused"]
    table = pd.DataFrame(
        {
            "rank": selector.panel_ranks()[columns],
            "feature": setup.data.feature_names[columns],
            "score": [float(f"{score:.4g}") for score in selector.scores_[columns]],
        }
    )
    if training is not None and (samples := training.samples).target.supervised:
        found = each_feature(
            training.table, samples.target, samples.subjects(), samples.influences(), columns
        )
        table = table.join(found.map(lambda value: float(f"{value:.4g}")))
    return table.join(setup.data.feature_facts, on="feature")
