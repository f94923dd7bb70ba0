"""What each chosen feature marks, and what could be measured in its place."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import norm

from featsieve.data.conversion import Matrix, as_table, feature_names_of
from featsieve.data.levels import MISSING, levels_among, levels_of
from featsieve.data.samples import Samples
from featsieve.engine.adjustment import means_of_sets
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.scaling import SAMPLE_ROWS, Scaling
from featsieve.engine.tables import Piece, Table, columns_of, dense
from featsieve.preprocessing.categories import Indicators
from featsieve.selectors.arguments import check_count, check_table, input_names
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.univariate import each_feature
from featsieve.tasks.pairs import has_matched_sets
from featsieve.tasks.target import CLEAR_EFFECT, Target, unit_columns

OF_STRONGEST = 0.5
MIRRORED = {"U-shaped": "peaked", "peaked": "U-shaped"}


def describe_panel(
    selector: RankingSelector,
    X: Matrix,
    y: ArrayLike | Samples | None = None,
    *,
    k: int | None = None,
    n_substitutes: int = 3,
    least_correlation: float = 0,
    feature_names: ArrayLike | None = None,
    aliases: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    covariates: Any = None,
    event: int | None = None,
) -> pd.DataFrame:
    """Describe a fitted selector's panel on the table that it was fitted on.

    Parameters
    ----------
    aliases : array of str, optional
        A second name for each column, such as a probe's gene. A substitute is shown with it.
    groups, covariates : optional
        As they were given to the fit. The effects allow for them.
    event : int, optional
        For survival, the code of the event of interest.

    Returns
    -------
    DataFrame
        A row a feature, best first: its `rank`, `feature` name and `score`; the classes that it
        is `high_in` and `low_in`, strongest first (for other targets, the outputs that it rises
        and falls with); its `effect` size, from measured values; the share of samples that it was
        `measured` in; and its `substitutes`, the unchosen features most correlated with it, with
        their `correlations`, down to `least_correlation` in size. If a feature marks nothing, but
        has a curved effect or a partner, a column `acts` says so: "U-shaped", or "only with G7".
        These samples chose the panel, so the effects flatter it.
        If the panel has categories, `level` names the most telling level of each, which is what
        the row then describes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import Sieve, describe_panel
    >>> iris = load_iris(as_frame=True)
    >>> X, y = iris.data, iris.target_names[iris.target]
    >>> describe_panel(Sieve(1, random_state=0).fit(X, y), X, y).loc[0, "low_in"]
    ['setosa']
    """
    if not isinstance(selector, RankingSelector):
        raise ValueError("describe_panel takes a fitted featsieve selector, such as a Sieve.")
    panel, largest = selector.panel(k), len(selector.panel_widths())
    table = check_table(selector, X, reset=False) if feature_names is None else as_table(X)
    if (names := feature_names_of(X, feature_names, selector.n_features_in_)) is None:
        names = input_names(selector)
    known = names if aliases is None else _with_aliases(names, aliases)
    samples, task = y, selector.declared_task()
    if not isinstance(samples, Samples):
        samples = Samples.of(table.shape[0], y, task, groups, covariates, event=event)
    target, subjects = samples.target.of_interest(), samples.subjects()
    alone = each_feature(table, target, subjects, samples.influences(), panel)
    indicators = Indicators.of(table)
    shown = _shown(indicators, table, target)[panel]
    measured = _measured(table, panel)
    table = indicators.apply(table)
    scaling = Scaling.measure(table, np.random.default_rng(0))
    values = scaling.of(shown).apply(columns_of(table, shown))
    outputs, effects = target.output_names(samples.target_names), target.effects(values)
    if has_matched_sets(target, subjects):
        clear = alone[["p"]].to_numpy() < 2 * norm.sf(CLEAR_EFFECT)
        effects = clear * target.effects(values - means_of_sets(values, subjects))
    acts = np.where(effects.any(axis=1), "", [_acts(selector, j, panel, known) for j in panel])
    if (
        (classes := target.as_classes()) is not None
        and len(outputs) == 2
        and not classes.positive()
    ):
        acts = np.array(
            [MIRRORED.get(text, text) for text in acts]
        )  # terms follow the second class
    others = np.setdiff1d(selector.panel(largest), panel)
    others = others[indicators.means(scaling.spread)[others] > 0]
    by_input = _correlations(table, scaling, values, indicators.inputs_of(others))
    own = indicators.within(others)
    correlations = np.array([row[own.largest(abs(row))] for row in by_input])
    nearest = np.argsort(-abs(correlations))[:, : check_count("n_substitutes", n_substitutes, 0)]
    levels = indicators.labels[shown]
    closest = np.take_along_axis(correlations, nearest, axis=1)
    kept = abs(closest) >= least_correlation
    return pd.DataFrame(
        {
            "rank": selector.panel_ranks()[panel],
            "feature": names[panel],
            **({"level": levels} if any(levels) else {}),
            "score": selector.scores_[panel],
            "high_in": [_marked(outputs, row) for row in effects],
            "low_in": [_marked(outputs, -row) for row in effects],
            **({"acts": acts} if any(acts) else {}),
            "effect": alone["effect"],
            "measured": measured,
            "substitutes": [
                row[at].tolist() for row, at in zip(known[others[nearest]], kept, strict=True)
            ],
            "correlations": [
                row[at].round(3).tolist() for row, at in zip(closest, kept, strict=True)
            ],
        }
    )


def shown_values(table: Table, panel: HostArray, target: Target) -> Piece:
    """The panel's columns, with the indicator of its described level for each category."""
    indicators = Indicators.of(table)
    return columns_of(indicators.apply(table), _shown(indicators, table, target)[panel])


def _shown(indicators: Indicators, table: Table, target: Target) -> HostArray:
    numbers = target.as_numbers() if target.supervised else np.empty((len(target), 0))
    return indicators.most_telling(table, numbers)


def _measured(table: Table, panel: HostArray) -> HostArray:
    """Preprocessing may have made the missing values of a category a level."""
    values = dense(columns_of(table, panel))
    missing = np.isnan(values)
    for j, levels in levels_among(levels_of(table), panel).items():
        missing[:, j] |= np.isin(
            values[:, j], [i for i, one in enumerate(levels) if one == MISSING]
        )
    return 1 - missing.mean(axis=0)


def _with_aliases(names: HostArray, aliases: Any) -> HostArray:
    pairs = zip(names, aliases, strict=True)
    return np.array([f"{alias} [{name}]" if alias else name for name, alias in pairs], dtype=object)


def _acts(selector: RankingSelector, column: int, panel: HostArray, names: HostArray) -> str:
    """The strongest curve or interaction of this column that the panel holds whole."""
    for term in getattr(selector, "terms_", ()):
        if column in term.columns and np.isin(term.columns, panel).all():
            partners = [str(names[other]) for other in term.columns if other != column]
            return "only with " + " and ".join(partners) if partners else str(term.shape)
    return ""


def _marked(outputs: list[Any], effects: HostArray) -> list[Any]:
    strong = effects > OF_STRONGEST * effects.max(initial=0)
    return [outputs[place] for place in np.argsort(-effects) if strong[place]]


def _correlations(
    table: Table, scaling: Scaling, values: HostArray, others: HostArray
) -> HostArray:
    rows = np.sort(np.random.default_rng(0).permutation(len(values))[:SAMPLE_ROWS])
    chosen = unit_columns(values[rows]).astype(np.float32)
    products = np.zeros((values.shape[1], len(others)))
    sums, squares = np.zeros((2, len(others)))
    design = Design.of(table, scaling, cache_bytes=0, columns=others).of_rows(rows)
    for at, block in design.blocks(max(2**18, products.size // 4)):
        products += chosen[at].T @ block
        sums += block.sum(axis=0)
        squares += np.square(block).sum(axis=0)
    return products / np.sqrt(np.maximum(squares - sums**2 / len(rows), 1e-3))
