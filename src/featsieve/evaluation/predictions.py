"""The long table of held-out predictions, from which every score, interval and verdict comes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.panel_predictor import tagged_for
from featsieve.tasks.target import Target

ALL, RANDOM, COVARIATES, COMBINED = "all", "random", "covariates", "combined"


class Line(NamedTuple):
    """A row of the summary."""

    method: str
    k: int | None  # None if each fold chooses it


class Fold(NamedTuple):
    number: int
    train: HostArray
    test: HostArray


@dataclass(frozen=True)
class Predictions:
    """The table's rows for one method, size and fold."""

    line: Line
    k: int
    fold: Fold
    truth: Target
    calls: HostArray  # as `predict` gives them
    values: HostArray | None  # as `Target.decode` gives them; None if no score needs them
    model: PanelModel | None = None  # kept, like the table, only for the lines that are described
    table: pd.DataFrame | None = None
    inputs: Table = None  # kept, with the model, for a scorer of the user's own
    chance: dict[str, float] = field(default_factory=dict)  # where it is not the task's usual one

    @classmethod
    def of(
        cls,
        line: Line,
        k: int,
        fold: Fold,
        truth: Target,
        model: PanelModel,
        inputs: Table,
        *,
        described: bool,
        for_scorers: bool,
    ) -> Self:
        predictor, classes = model.predictor_, truth.as_classes()
        calls_suffice = classes is not None and len(classes.labels) > 2 and not for_scorers
        values = (
            None if calls_suffice and not described else truth.predictions_of(predictor, inputs)
        )
        table = (
            truth.prediction_table(predictor, inputs, model.target_names_) if described else None
        )
        kept = model if described or for_scorers else None
        calls = predictor.predict(inputs)
        return cls(
            line, k, fold, truth, calls, values, kept, table, inputs if for_scorers else None
        )

    def replay(self) -> "Replay":
        classes = self.truth.as_classes()
        labels = None if classes is None else classes.labels
        return Replay(type(self.truth), self.calls, self.values, labels)


class Replay(BaseEstimator):
    """Stored predictions, in the form of the estimator that a score asks for."""

    def __init__(self, task: type[Target], calls: Any, values: Any, classes: Any) -> None:
        self.task, self.calls, self.values, self.classes = task, calls, values, classes

    @property
    def classes_(self) -> HostArray:
        return np.arange(self.values.shape[1]) if self.classes is None else self.classes

    def predict(self, X: Any) -> HostArray:
        return self.calls

    def predict_proba(self, X: Any) -> HostArray:
        return self.values.clip(0, 1)

    def __sklearn_tags__(self) -> Tags:
        return tagged_for(self.task, super().__sklearn_tags__())
