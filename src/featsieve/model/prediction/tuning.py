"""The default predictor's settings. Held-out rows overrule the usual ones only for a clear gain."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featsieve.model.prediction.settings import Kind, Settings
from featsieve.model.prediction.training import FoldPanel, HeldOut, Selection, Training
from featsieve.model.prediction.trees import Trees, loadings_for
from featsieve.preprocessing.shapes import TRIED_SHAPES
from featsieve.tasks.scores import RowScores, clear_best
from featsieve.tasks.splits import held_out_splits

PENALTY_STEP = 5
NEGLIGIBLE = 0.1  # standard errors; after such a gain, a still lower penalty is not tried
LEAST_PENALTY = 1e-3  # what spectra need
FEWEST_FOR_TREES = 200  # samples; with fewer, held-out rows could not show that they are better
MOST_SUMS = 3  # each output needs trees of its own, so for many a network is far faster
ENOUGH_TO_DECIDE = 5000  # held-out rows, to see half a point between two kinds
SECOND_LOOK = -0.5  # standard errors; a rival that is further behind gets none
MORE_ROUNDS = 1.2  # for all the rows than were best for the folds


@dataclass(frozen=True)
class Trial:
    training: Training
    settings: Settings
    held_out: HeldOut | None  # if any rows could be held out

    @classmethod
    def of(cls, training: Training, selection: Selection, settings: Settings) -> Self:
        held_out = training.held_out(selection, settings)
        if held_out is not None and settings.kind == "trees" and not settings.rounds:
            rounds = [model.rounds for model in held_out.models if isinstance(model, Trees)]
            settings = replace(settings, rounds=round(MORE_ROUNDS * np.mean(rounds)))
        return cls(training, settings, held_out)

    @cached_property
    def scores(self) -> RowScores:
        assert self.held_out is not None
        return self.training.scores(self.held_out)


def tune(training: Training, selection: Selection, kind: Kind | None) -> Trial:
    projected = selection.reference is not None and kind in (None, "linear")
    usual = Settings(kind or "linear", training.target.ridge_penalty, projected=projected)
    best = Trial.of(training, selection, usual)
    if best.held_out is None or usual.kind != "linear":
        return best
    train, _, panel = best.held_out.folds[0]
    may_curve = kind is None and _has_few_outputs(training)
    if may_curve and training.products(best.held_out.models[0], panel, train) is not None:
        curved = Trial.of(training, selection, replace(usual, products=True, projected=False))
        best = _clear_best([best, curved])
    best = _best_ridge(training, selection, best)
    return best if kind else challenged(training, selection, best)


def challenged(training: Training, selection: Selection, holder: Trial) -> Trial:
    """The holder, unless trees or a network are clearly better."""
    n_samples = len(training.target.independent_rows(training.subjects))
    if holder.held_out is None or (n_samples < FEWEST_FOR_TREES and not selection.nonlinear):
        return holder
    kinds: list[Kind] = ["trees"] if _has_few_outputs(training) else []
    if selection.nonlinear or not kinds:
        kinds.append("network")
    plain = replace(holder.settings, products=False, projected=False, rounds=0)
    others = [replace(plain, kind=kind) for kind in kinds if kind != plain.kind]
    trials = [holder, *(Trial.of(training, selection, settings) for settings in others)]
    best, rival = (
        _clear_best(trials),
        max(trials[1:], key=lambda trial: trial.scores.mean_and_error(), default=holder),
    )
    if best is not holder or rival is holder or not (folds := _further_folds(selection, holder)):
        return best
    gain, error = rival.scores.gain_over(holder.scores)
    if gain < SECOND_LOOK * error:
        return holder
    again = [
        Trial.of(training, selection._replace(folds=folds), t.settings) for t in (holder, rival)
    ]
    return holder if _clear_best(again) is again[0] else rival


def _has_few_outputs(training: Training) -> bool:
    return len(loadings_for(training.target)) <= MOST_SUMS


def _further_folds(selection: Selection, tried: Trial) -> list[FoldPanel]:
    """The selection's folds of a tall table hold out few of its rows. These hold out more."""
    assert tried.held_out is not None
    samples, rng = tried.training.samples, np.random.default_rng(tried.training.seed)
    if samples.times is not None or 2 * len(tried.held_out.rows) > min(
        samples.size, ENOUGH_TO_DECIDE
    ):
        return []
    splits = held_out_splits(None, samples.strata(), samples.groups, rng, ENOUGH_TO_DECIDE)
    return [FoldPanel(train, test, selection.columns) for train, test in splits]


def _best_ridge(training: Training, selection: Selection, usual: Trial) -> Trial:
    """Lower the penalty while that helps; then likewise in the other shape."""
    tried, best = [usual], usual
    for shape in TRIED_SHAPES:
        penalty = best.settings.penalty / (PENALTY_STEP if shape == usual.settings.shape else 1)
        while penalty >= LEAST_PENALTY:
            settings = replace(usual.settings, penalty=penalty, shape=shape, projected=False)
            tried.append(Trial.of(training, selection, settings))
            (old, error), (new, _) = (each.scores.mean_and_error() for each in (best, tried[-1]))
            if new <= old + NEGLIGIBLE * error:
                break
            best, penalty = tried[-1], penalty / PENALTY_STEP
    return _clear_best(tried)


def _clear_best(trials: list[Trial]) -> Trial:
    return trials[clear_best([trial.scores for trial in trials])]
