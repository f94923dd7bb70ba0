"""What a search gives: a ranking, and how its panels do on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.selectors.search.problem import Problem
from featsieve.tasks.scores import CLEAR_GAIN, RowScores
from featsieve.tasks.splits import Split

USUAL_SIZE = 10
NEGLIGIBLE = 0.25  # of a standard error
DECISIVE = 4.0  # standard errors


class Ranking(NamedTuple):
    labels: HostArray  # of the free groups, best first
    gains: HostArray  # what each of the first ones adds


@dataclass(frozen=True)
class HeldOutScores:
    sizes: Sequence[int]  # in free groups
    by_size: list[RowScores]

    @classmethod
    def of(
        cls, problem: Problem, splits: list[Split], sizes: Sequence[int], outputs: list[HostArray]
    ) -> Self:
        """From each split's outputs for its sampled test rows, of shape (sizes, rows, outputs)."""
        rows = np.concatenate([problem.sampled(test) for _, test in splits])
        target, weights = problem.target.of_rows(rows), problem.sampled_weights[rows]
        scores = (target.tuning_scores(each, weights) for each in np.concatenate(outputs, axis=1))
        return cls(sizes, [RowScores(each, weights, problem.subjects[rows]) for each in scores])

    def overall(self) -> RowScores:
        """Each row's mean score over the sizes."""
        values = np.mean([scores.values for scores in self.by_size], axis=0)
        return self.by_size[0]._replace(values=values)

    def curve(self, n_included: int) -> dict[str, HostArray]:
        means, errors = np.transpose([scores.mean_and_error() for scores in self.by_size])
        # A few rows that are all predicted well agree by luck: the error is one row's at least.
        errors = np.fmax(errors, 1 / len(self.by_size[0].values))
        sizes = np.add(self.sizes, n_included)
        some = sizes > 0
        return {"n_features": sizes[some], "mean_score": means[some], "std_error": errors[some]}

    def best_size(self, n_included: int) -> int:
        """The smallest size that is within a standard error of the best, if that is well known.

        In a small cohort nearly every size is, though a few more features do better on average.
        So a panel is smaller than the usual one only if it is shown to lose nothing, or if the
        scores climb steeply up to it and then stop.
        """
        curve = self.curve(n_included)
        sizes, best = curve["n_features"], curve["mean_score"].argmax()
        error = curve["std_error"][best]
        good = sizes[curve["mean_score"] >= curve["mean_score"][best] - error]
        usual = good[np.argmin(abs(np.log(good / USUAL_SIZE)))]
        scores = dict(zip(np.add(self.sizes, n_included).tolist(), self.by_size, strict=True))
        for size in good[good < usual]:
            gain, doubt = scores[size].gain_over(scores[usual])
            if gain - CLEAR_GAIN * doubt >= -NEGLIGIBLE * error:
                return int(size)
            if size - 1 in sizes:
                step, doubt = scores[size].gain_over(scores[size - 1])
                if step > DECISIVE * max(doubt, error):
                    return int(size)
        return int(usual)


def smallest_good_size(curve: dict[str, HostArray]) -> int:
    """The smallest size whose score is within a standard error of the best."""
    scores, errors = np.nan_to_num(curve["mean_score"]), curve["std_error"]
    best = scores.argmax()
    return int(curve["n_features"][np.argmax(scores >= scores[best] - errors[best])])
