"""The default predictor's settings. Held-out rows overrule the usual ones only for a clear gain."""

from collections.abc import Sequence

from featsieve.model.prediction.training import FoldPanel, HeldOut, Kind, Settings, Training
from featsieve.tasks.scores import FEWEST_FOR_A_NETWORK, clear_best

KINDS = ("linear", "network")
PENALTY_STEP = 5
LEAST_PENALTY = 1e-3  # what spectra need


def tune(
    training: Training, folds: Sequence[FoldPanel], kind: Kind | None, *, ranked: bool
) -> tuple[Settings, HeldOut | None]:
    """The settings, and their out-of-fold outputs if any rows could be held out."""
    settings = Settings(kind or "linear", training.target.ridge_penalty, ranked=ranked)
    held_out = training.held_out(folds, settings)
    if held_out is None or kind == "network":
        return settings, held_out
    settings, held_out = _best_ridge(training, folds, settings, held_out)
    network = settings._replace(kind="network")
    if kind is None and _network_is_better(training, folds[0], settings, network):
        return network, training.held_out(folds, network)
    return settings, held_out


def _best_ridge(
    training: Training, folds: Sequence[FoldPanel], usual: Settings, held_out: HeldOut
) -> tuple[Settings, HeldOut]:
    """Lower the penalty while that helps; then likewise in each other shape."""
    tried = {usual: held_out}
    scores = [training.scores(held_out)]
    best, best_mean = usual, scores[0].mean_and_error()[0]
    for shape in training.scalings:
        penalty = usual.penalty / PENALTY_STEP if shape == usual.shape else best.penalty
        while penalty >= LEAST_PENALTY:
            candidate = usual._replace(penalty=penalty, shape=shape)
            tried[candidate] = training.held_out(folds, candidate) or held_out
            scores.append(training.scores(tried[candidate]))
            if (mean := scores[-1].mean_and_error()[0]) <= best_mean:
                break
            best, best_mean, penalty = candidate, mean, penalty / PENALTY_STEP
    return list(tried.items())[clear_best(scores)]


def _network_is_better(
    training: Training, fold: FoldPanel, ridge: Settings, network: Settings
) -> bool:
    if len(training.target.independent_rows(training.subjects)) < FEWEST_FOR_A_NETWORK:
        return False
    both = [training.held_out([fold], settings) for settings in (ridge, network)]
    scores = [training.scores(held_out) for held_out in both if held_out is not None]
    return bool(scores and clear_best(scores))
