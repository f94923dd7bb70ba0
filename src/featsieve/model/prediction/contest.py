"""The default predictor's settings. Held-out rows overrule the usual ones only for a clear gain."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featsieve.model.prediction.settings import Kind, Settings
from featsieve.model.prediction.training import FoldPanel, OutOfFold, Selection, Trainer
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
class Contender:
    trainer: Trainer
    settings: Settings
    held_out: OutOfFold | None  # if any rows could be held out

    @classmethod
    def of(cls, trainer: Trainer, selection: Selection, settings: Settings) -> Self:
        held_out = trainer.held_out(selection, settings)
        if held_out is not None and settings.kind == "trees" and not settings.rounds:
            rounds = [model.rounds for model in held_out.models if isinstance(model, Trees)]
            settings = replace(settings, rounds=round(MORE_ROUNDS * np.mean(rounds)))
        return cls(trainer, settings, held_out)

    @cached_property
    def scores(self) -> RowScores:
        assert self.held_out is not None
        return self.trainer.scores(self.held_out)


def tune(trainer: Trainer, selection: Selection, kind: Kind | None) -> Contender:
    projected = selection.reference is not None and kind in (None, "linear")
    usual = Settings(kind or "linear", trainer.target.ridge_penalty, projected=projected)
    best = Contender.of(trainer, selection, usual)
    if best.held_out is None or usual.kind != "linear":
        return best
    train, _, panel = best.held_out.folds[0]
    may_curve = kind is None and _has_few_outputs(trainer)
    if may_curve and trainer.products(best.held_out.models[0], panel, train) is not None:
        curved = Contender.of(trainer, selection, replace(usual, products=True, projected=False))
        best = _clear_best([best, curved])
    best = _best_ridge(trainer, selection, best)
    return best if kind else challenged(trainer, selection, best)


def challenged(trainer: Trainer, selection: Selection, holder: Contender) -> Contender:
    """The holder, unless trees or a network are clearly better."""
    n_samples = len(trainer.target.independent_rows(trainer.subjects))
    if holder.held_out is None or (n_samples < FEWEST_FOR_TREES and not selection.nonlinear):
        return holder
    kinds: list[Kind] = ["trees"] if _has_few_outputs(trainer) else []
    if selection.nonlinear or not kinds:
        kinds.append("network")
    plain = replace(holder.settings, products=False, projected=False, rounds=0)
    others = [replace(plain, kind=kind) for kind in kinds if kind != plain.kind]
    contenders = [holder, *(Contender.of(trainer, selection, settings) for settings in others)]
    best = _clear_best(contenders)
    rival = max(contenders[1:], key=lambda each: each.scores.mean_and_error(), default=holder)
    if best is not holder or rival is holder or not (folds := _further_folds(selection, holder)):
        return best
    gain, error = rival.scores.gain_over(holder.scores)
    if gain < SECOND_LOOK * error:
        return holder
    again = [
        Contender.of(trainer, selection._replace(folds=folds), t.settings) for t in (holder, rival)
    ]
    return holder if _clear_best(again) is again[0] else rival


def _has_few_outputs(trainer: Trainer) -> bool:
    return len(loadings_for(trainer.target)) <= MOST_SUMS


def _further_folds(selection: Selection, tried: Contender) -> list[FoldPanel]:
    """The selection's folds of a tall table hold out few of its rows. These hold out more."""
    assert tried.held_out is not None
    samples, rng = tried.trainer.samples, np.random.default_rng(tried.trainer.seed)
    if samples.times is not None or 2 * len(tried.held_out.rows) > min(
        samples.size, ENOUGH_TO_DECIDE
    ):
        return []
    splits = held_out_splits(None, samples.strata(), samples.groups, rng, ENOUGH_TO_DECIDE)
    return [FoldPanel(train, test, selection.columns) for train, test in splits]


def _best_ridge(trainer: Trainer, selection: Selection, usual: Contender) -> Contender:
    """Lower the penalty while that helps; then likewise in the other shape."""
    tried, best = [usual], usual
    for shape in TRIED_SHAPES:
        penalty = best.settings.penalty / (PENALTY_STEP if shape == usual.settings.shape else 1)
        while penalty >= LEAST_PENALTY:
            settings = replace(usual.settings, penalty=penalty, shape=shape, projected=False)
            tried.append(Contender.of(trainer, selection, settings))
            (old, error), (new, _) = (each.scores.mean_and_error() for each in (best, tried[-1]))
            if new <= old + NEGLIGIBLE * error:
                break
            best, penalty = tried[-1], penalty / PENALTY_STEP
    return _clear_best(tried)


def _clear_best(contenders: list[Contender]) -> Contender:
    return contenders[clear_best([each.scores for each in contenders])]
