"""How a predictor's probabilities become calls, and whom they are for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.messages import parameter
from featsieve.model.prediction.panel_predictor import PanelPredictor
from featsieve.tasks.classification import Prevalence
from featsieve.tasks.target import Target


@dataclass(frozen=True, kw_only=True)
class Decision:
    """`PanelModel` describes these settings."""

    positive: Any = None
    prevalence: Prevalence | None = None
    sensitivity: float | None = None
    specificity: float | None = None

    @property
    def sets_threshold(self) -> bool:
        return self.sensitivity is not None or self.specificity is not None

    def checked(self, target: Target) -> Target:
        """The target with its positive class, if these settings suit it."""
        given = [name for name, value in vars(self).items() if value is not None]
        if not given:
            return target
        if (classes := target.as_classes()) is None:
            raise ValueError(f"{parameter(given[0])} needs classes; the task is {target.task}.")
        if self.sensitivity is not None and self.specificity is not None:
            raise ValueError(
                f"One threshold can meet {parameter('sensitivity')} or "
                f"{parameter('specificity')}, and not both."
            )
        if self.positive is not None:
            classes = classes.with_positive(self.positive)
        if self.prevalence is not None:
            classes.shares_at(self.prevalence, np.full(len(classes.labels), 1.0))
        if self.sets_threshold:
            name = given[-1]
            classes.require_cases(name)
            if not 0 < getattr(self, name) < 1:
                raise ValueError(f"{parameter(name)} is a share between 0 and 1, such as 0.9.")
        return classes

    def apply(
        self,
        predictor: PanelPredictor,
        held_out: tuple[HostArray, Target] | None,
        weights: HostArray | None = None,
    ) -> None:
        """`held_out` is the predictor's out-of-fold outputs, and the target of their rows."""
        if (decoder := predictor.decoder.as_classes()) is None:
            return
        shift = np.zeros(len(decoder.labels))
        if self.prevalence is not None:
            decoder, shift = decoder.at_prevalence(self.prevalence)
            predictor.decoder, predictor.model = (
                decoder,
                predictor.model.rescaled(np.ones(1), shift),
            )
        if not self.sets_threshold:
            return
        classes = None if held_out is None else held_out[1].as_classes()
        if held_out is None or classes is None or len(np.unique(classes.codes)) < 2:
            raise ValueError("There are too few samples to set a threshold on held-out ones.")
        chances = classes.decode(held_out[0] + shift)[:, classes.positive()]
        cases = classes.codes == classes.positive()
        rows = cases if self.sensitivity else ~cases
        weights = np.ones(len(rows)) if weights is None else weights
        share = 1 - self.sensitivity if self.sensitivity else self.specificity or 0
        threshold = np.clip(_quantile(chances[rows], weights[rows], share), 1e-9, 1 - 1e-9)
        predictor.decoder = decoder.at_threshold(float(threshold))
        predictor.__dict__.pop("estimator_decides", None)


def _quantile(values: HostArray, weights: HostArray, share: float) -> float:
    """Below which that share of new samples is expected: Weibull's, if the weights are equal."""
    order, usual = np.argsort(values), weights @ weights / weights.sum()
    places = np.cumsum(weights[order]) + (usual - weights[order]) / 2
    return float(np.interp(share, places / (weights.sum() + usual), values[order]))
