"""A fitted predictor, set for another population without choosing or weighing its inputs anew."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.messages import parameter
from featsieve.model.prediction.calibration import calibration
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.panel_predictor import PanelPredictor
from featsieve.tasks.calls import Prevalence
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Target

if TYPE_CHECKING:
    from featsieve.model.panel_model import PanelModel


def adapted(
    model: "PanelModel", prevalence: Prevalence | None, at_time: float | None
) -> "PanelModel":
    """A copy that makes the same calls, with probabilities for this prevalence or horizon."""
    model.check_can_predict()
    changed, predictor = copy(model), copy(model.predictor_)
    if at_time is not None:
        if not isinstance(predictor.decoder, Survival):
            raise ValueError(
                f"{parameter('at_time')} is for survival, and the task is {model.task_}."
            )
        changed.at_time, predictor.decoder = at_time, predictor.decoder.at(at_time)
    if prevalence is not None and (classes := predictor.decoder.as_classes()) is not None:
        usual = classes.thresholds
        if model.decision().sets_threshold:  # which has taken the place of the classes' shares
            # The composition lists the samples, and then the classes in sorted order.
            counts = np.array(list((model.composition_ or {}).values())[1:])
            usual = counts[np.argsort(predictor.class_order)] / counts.sum()
            usual = classes.shares_at(model.prevalence, usual) if model.prevalence else usual
        odds = classes.shares_at(prevalence, usual) / usual
        thresholds = classes.thresholds * odds
        predictor.model = predictor.model.rescaled(np.ones(1), np.log(odds))
        predictor.decoder = replace(classes, thresholds=thresholds / thresholds.sum())
        changed.prevalence = prevalence
    changed.predictor_ = predictor
    return changed


def recalibrated(
    predictor: PanelPredictor, inputs: HostArray, target: Target, decision: Decision
) -> PanelPredictor:
    """With the slope, the intercept or baseline hazard, and the threshold that suit these rows."""
    outputs, weights = predictor.outputs(inputs), np.ones(len(target))
    classes, trained = target.as_classes(), predictor.decoder.as_classes()
    if classes is not None and trained is not None:
        target = classes.with_positive_of(trained)
    numbers = target.as_numbers()
    if numbers.shape != outputs.shape or not np.ptp(numbers, axis=0).all():
        raise ValueError(
            "To be recalibrated, a model needs samples of every class, label or kind of event "
            "that it predicts, and of no other."
        )
    mean, loss = outputs.mean(axis=0), target.summed_loss(weights)
    factors, offsets = calibration(outputs - mean, loss, shared=classes is not None)
    outputs = factors * (outputs - mean) + offsets
    changed = copy(predictor)
    changed.model = predictor.model.rescaled(factors, offsets - factors * mean)
    changed.decoder = target.as_fitted(outputs, weights)
    changed.__dict__.pop("estimator_decides", None)
    decision.apply(changed, (outputs, target))
    return changed
