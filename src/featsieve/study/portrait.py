"""The chosen panel, described on the samples that chose it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.cells.cell_typing import CellTyping
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import SomeRows, dense, read
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.summary import HeldOut
from featsieve.messages import shortened
from featsieve.model.training_set import TrainingSet
from featsieve.preprocessing.categories import Indicators
from featsieve.report.tables import is_id
from featsieve.selectors.centroid_encoder import CentroidEncoder
from featsieve.selectors.description import describe_panel, shown_values
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.stability import StabilitySelector
from featsieve.tasks.regression import Quantities
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target, unit_columns

LEAST_CORRELATION = 0.7  # of a substitute; a weaker one shares under half of the variation
MAPPED_CLASSES = range(3, 21)  # two have better figures, and more have no legible one
FEWEST_MAPPED = 30  # held-out samples
MOST_MAPPED = 2000  # samples, of those that train the map and of those that it shows
MOST_ROWS, MOST_FEATURES = 10_000, 50  # that the other figures draw


class Embedding(NamedTuple):
    """One fold's panel in its training rows and in its held-out ones, each with their classes."""

    known: tuple[Any, HostArray]
    held_out: tuple[Any, HostArray]
    seed: int

    def encoder(self) -> CentroidEncoder:
        return CentroidEncoder(random_state=self.seed).fit(*self.known)


class Pair(NamedTuple):
    """The strongest interaction of two features of the panel."""

    places: HostArray  # in the panel
    values: HostArray
    outcome: pd.Series  # a number for each sample, under the name of its mean


@dataclass(frozen=True)
class Portrait:
    """What a report draws of the panel's values. A large study gives a sample of its rows."""

    values: HostArray  # the head of the panel, standardised: (samples, features)
    target: Target
    pair: Pair | None
    embedding: Embedding | None  # for several classes
    least_correlation: float = LEAST_CORRELATION

    @classmethod
    def of(cls, training: TrainingSet, fitted: RankingSelector, fold: HeldOut) -> Self:
        target, rng = training.samples.target, np.random.default_rng(training.seed)
        rows = _some(np.arange(len(target)), target, MOST_ROWS, rng)
        chosen = shown_values(training.table, fitted.panel()[:MOST_FEATURES], target)
        values = Scaling.measure(chosen, rng).apply(read(chosen, rows))
        pair, embedding = _pair(training, fitted), _embedding(training, fold, rng)
        return cls(values, target.of_rows(rows), pair, embedding)


def panel_table(
    setup: Setup,
    training: TrainingSet,
    fitted: RankingSelector,
    stability: StabilitySelector | None,
    typing: CellTyping | None,
) -> pd.DataFrame:
    aliases = setup.data.aliases
    panel = describe_panel(
        fitted,
        training.table,
        training.samples,
        aliases=None if aliases is None else ["" if is_id(name) else name for name in aliases],
        least_correlation=LEAST_CORRELATION,
        feature_names=training.names,
    )
    if stability is not None:
        panel["stability"] = stability.frequencies_[fitted.panel()]
    if typing is not None:
        panel = panel.join(typing.genes)
    return panel.join(setup.data.feature_facts, on="feature")


def _some(rows: HostArray, target: Target, most: int, rng: np.random.Generator) -> HostArray:
    """A rare class keeps all its rows."""
    return rows[stratified_sample(target.strata()[rows], most, rng) > 0]


def _pair(training: TrainingSet, fitted: RankingSelector) -> Pair | None:
    panel, target = pd.Index(fitted.panel()), training.samples.target.of_interest()
    found = (panel.get_indexer(term.columns) for term in getattr(fitted, "terms_", ()))
    places = next((own for own in found if len(own) == 2 and own.min() >= 0), None)
    if places is None or not target.supervised:
        return None
    values = dense(shown_values(training.table, fitted.panel()[places], target))
    product = Scaling.measure(values, np.random.default_rng(0)).apply(values).prod(axis=1)
    numbers, classes = target.as_numbers(), target.as_classes()
    output = int(abs(unit_columns(product[:, None]).T @ unit_columns(numbers)).argmax())
    if classes is not None and len(classes.labels) == 2:
        output = classes.positive()
    name = shortened(target.output_names(training.samples.target_names)[output])
    title = f"share of {name}" if target.has_probabilities else "events less those expected"
    if isinstance(target, Quantities):
        numbers, title = target.decode(numbers), f"mean {name}"
    return Pair(places, values, pd.Series(numbers[:, output], name=title))


def _embedding(training: TrainingSet, fold: HeldOut, rng: np.random.Generator) -> Embedding | None:
    target = training.samples.target
    classes = target.as_classes()
    if (
        classes is None
        or len(classes.labels) not in MAPPED_CLASSES
        or len(fold.test) < FEWEST_MAPPED
    ):
        return None
    train, test = (_some(rows, target, MOST_MAPPED, rng) for rows in (fold.train, fold.test))
    indicators = Indicators.of(SomeRows(training.table, train))
    table, panel = indicators.apply(training.table), indicators.inputs_of(np.sort(fold.panel))
    known, held_out = ((read(table, rows, panel), target.plain()[rows]) for rows in (train, test))
    return Embedding(known, held_out, training.seed)
