"""Whether a few genes take most of a panel's counts, and what it would cost to do without them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.cells.expression import Expression
from featsieve.cells.trial import Trial, balanced_accuracy
from featsieve.engine.tables import SomeRows
from featsieve.messages import listed, parameter
from featsieve.model.training_set import TrainingSet
from featsieve.selectors.expression_limits import ExpressionLimits
from featsieve.selectors.selector import RankingSelector

TIMES_EVEN, LEAST_SHARE = 4, 0.05  # of the panel's counts, for a gene to count as bright
CROWDED = 0.5  # the share that the bright genes take together
ENOUGH_CELLS = 1000  # held out, to compare the panels with and without them


@dataclass(frozen=True)
class Crowding:
    genes: list[str]
    share: float
    max_share: float  # a limit that keeps them out
    scores: tuple[float, float] | None = None  # held-out balanced accuracy, without it and with it

    @classmethod
    def of(cls, expression: Expression) -> Self | None:
        if expression.shares is None:
            return None
        counts = expression.types["size"].to_numpy() @ expression.shares.to_numpy()
        shares = counts / (counts.sum() or 1)
        bright = np.flatnonzero(shares > max(TIMES_EVEN / len(shares), LEAST_SHARE))
        if (share := shares[bright].sum()) <= CROWDED:
            return None
        least = expression.shares.iloc[:, bright].max().min()
        unit = 10 ** np.floor(np.log10(least))
        genes = expression.shares.columns[bright[np.argsort(-shares[bright])]].tolist()
        return cls(genes, float(share), float(f"{least // unit * unit:.1g}"))

    def tested(self, trial: Trial, training: TrainingSet, fitted: RankingSelector) -> Self:
        """The first folds choose their panels again, under the limit."""
        if "limits" not in fitted.get_params(deep=False):
            return self
        detection = getattr(fitted.get_params()["limits"], "min_detection", None)
        limited = fitted.settled().set_params(limits=ExpressionLimits(detection, self.max_share))
        calls, samples = np.arange(0), training.samples
        for fold, model in zip(trial.evaluation.held_out, trial.evaluation.models, strict=True):
            if len(calls) >= ENOUGH_CELLS:
                break
            train, test = (SomeRows(training.raw, rows) for rows in (fold.train, fold.test))
            own = model.training_set(train, training.names, samples.of_rows(fold.train))
            size = fitted.n_features_to_select_
            chosen = own.selections(
                own.select(limited.for_panels_up_to(size)), [size], calibrated=False
            )
            (other,) = model.refitted(own, chosen, use_covariates=model.use_covariates)
            inputs = other.predictor_inputs(test, None, samples.of_rows(fold.test))
            calls = np.append(calls, trial.classes.codes_of(other.predictor_.predict(inputs)))
        truth = trial.truth[: len(calls)]
        usual, spared = (
            balanced_accuracy(truth, each) for each in (trial.calls[: len(calls)], calls)
        )
        return replace(self, scores=(usual, spared))

    def note(self) -> str:
        note = (
            f"{self.share:.0%} of the panel's counts come from {listed(self.genes)}, which can "
            f"crowd an imaging assay. {parameter('max_share', self.max_share)} rules out such genes"
        )
        if self.scores is None:
            return f"{note}."
        before, after = self.scores
        return f"{note}. In a trial, it took balanced accuracy from {before:.1%} to {after:.1%}."
