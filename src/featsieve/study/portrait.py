"""The chosen panel, described on the samples that chose it."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.cells.cell_typing import CellTyping
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import SomeRows, read
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.summary import HeldOut
from featsieve.model.training_set import TrainingSet
from featsieve.preprocessing.categories import Indicators
from featsieve.selectors.centroid_encoder import CentroidEncoder
from featsieve.selectors.description import describe_panel, shown_values
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.stability import StabilitySelector

LEAST_CORRELATION = 0.7  # of a substitute; a weaker one shares under half of the variation
MAPPED_CLASSES = range(3, 21)  # two have better figures, and more have no legible one
FEWEST_MAPPED = 30  # held-out samples


class Embedding(NamedTuple):
    """An encoder fitted on one fold's training rows and panel, and that fold's held-out rows."""

    encoder: CentroidEncoder
    X: Any
    y: HostArray


@dataclass(frozen=True)
class Portrait:
    """What a report draws of the panel's values."""

    values: HostArray  # the panel's columns, standardised: (samples, features)
    embedding: Embedding | None  # for several classes
    least_correlation: float = LEAST_CORRELATION

    @classmethod
    def of(cls, training: TrainingSet, fitted: RankingSelector, fold: HeldOut) -> Self:
        chosen = shown_values(training.table, fitted.panel(), training.samples.target)
        values = Scaling.measure(chosen, np.random.default_rng(training.seed)).apply(chosen)
        return cls(values, _embedding(training, fold))


def panel_table(
    setup: Setup,
    training: TrainingSet,
    fitted: RankingSelector,
    stability: StabilitySelector | None,
    typing: CellTyping | None,
) -> pd.DataFrame:
    panel = describe_panel(
        fitted,
        training.table,
        training.samples,
        aliases=setup.data.aliases,
        least_correlation=LEAST_CORRELATION,
        feature_names=training.names,
    )
    if stability is not None:
        panel["stability"] = stability.frequencies_[fitted.panel()]
    if typing is not None:
        panel = panel.join(typing.expression.by_gene())
    return panel.join(setup.data.feature_facts, on="feature")


def _embedding(training: TrainingSet, fold: HeldOut) -> Embedding | None:
    target = training.samples.target
    classes = target.as_classes()
    if (
        classes is None
        or len(classes.labels) not in MAPPED_CLASSES
        or len(fold.test) < FEWEST_MAPPED
    ):
        return None
    indicators = Indicators.of(SomeRows(training.table, fold.train))
    table, panel = indicators.apply(training.table), indicators.inputs_of(np.sort(fold.panel))
    labels = target.plain()
    encoder = CentroidEncoder(random_state=training.seed)
    encoder.fit(read(table, fold.train, panel), labels[fold.train])
    return Embedding(encoder, read(table, fold.test, panel), labels[fold.test])
