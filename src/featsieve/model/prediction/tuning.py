"""The default predictor's settings. Held-out rows overrule the usual ones only for a clear gain."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featsieve.model.prediction.settings import Kind, Settings
from featsieve.model.prediction.training import HeldOut, Selection, Training
from featsieve.model.prediction.trees import Trees, loadings_for
from featsieve.tasks.scores import clear_best

PENALTY_STEP = 5
LEAST_PENALTY = 1e-3  # what spectra need
OTHER_SHAPE = "logged"
FEWEST_FOR_TREES = 200  # samples; with fewer, held-out rows could not show that they are better
MOST_SUMS = 3  # each output needs trees of its own, so for many a network is far faster


class Trial(NamedTuple):
    settings: Settings
    held_out: HeldOut | None  # if any rows could be held out


def trial(training: Training, selection: Selection, settings: Settings) -> Trial:
    held_out = training.held_out(selection, settings)
    if held_out is not None and settings.kind == "trees" and not settings.rounds:
        rounds = [model.rounds for model in held_out.models if isinstance(model, Trees)]
        settings = replace(settings, rounds=round(np.mean(rounds)))
    return Trial(settings, held_out)


def tune(training: Training, selection: Selection, kind: Kind | None) -> Trial:
    projected = selection.reference is not None and kind in (None, "linear")
    usual = Settings(kind or "linear", training.target.ridge_penalty, projected=projected)
    best = trial(training, selection, usual)
    if best.held_out is None or usual.kind != "linear":
        return best
    if (
        training.products(
            best.held_out.models[0], selection.folds[0].columns, selection.folds[0].train
        )
        is not None
    ):
        curved = trial(training, selection, replace(usual, products=True, projected=False))
        best = _clear_best(training, [best, curved])
    best = _best_ridge(training, selection, best)
    return best if kind else challenged(training, selection, best)


def challenged(training: Training, selection: Selection, holder: Trial) -> Trial:
    """The holder, unless trees or a network are clearly better."""
    n_samples = len(training.target.independent_rows(training.subjects))
    kinds: list[Kind] = ["trees" if len(loadings_for(training.target)) <= MOST_SUMS else "network"]
    if selection.nonlinear:
        kinds = list(dict.fromkeys([*kinds, "network"]))
    elif n_samples < FEWEST_FOR_TREES:
        return holder
    plain = replace(holder.settings, products=False, projected=False)
    rivals = [replace(plain, kind=kind, rounds=0) for kind in kinds if kind != plain.kind]
    return _clear_best(training, [holder, *(trial(training, selection, s) for s in rivals)])


def _best_ridge(training: Training, selection: Selection, usual: Trial) -> Trial:
    """Lower the penalty while that helps; then likewise in the other shape."""
    tried, best = [usual], usual
    for shape in (usual.settings.shape, OTHER_SHAPE):
        penalty = best.settings.penalty / (PENALTY_STEP if shape == usual.settings.shape else 1)
        while penalty >= LEAST_PENALTY:
            settings = replace(usual.settings, penalty=penalty, shape=shape, projected=False)
            tried.append(trial(training, selection, settings))
            if _mean(training, tried[-1]) <= _mean(training, best):
                break
            best, penalty = tried[-1], penalty / PENALTY_STEP
    return _clear_best(training, tried)


def _mean(training: Training, tried: Trial) -> float:
    assert tried.held_out is not None
    return training.scores(tried.held_out).mean_and_error()[0]


def _clear_best(training: Training, trials: list[Trial]) -> Trial:
    scores = [training.scores(each.held_out) for each in trials if each.held_out is not None]
    return trials[clear_best(scores) if scores else 0]
