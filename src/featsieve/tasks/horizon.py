"""What had happened by one time, as far as censoring lets it be known."""

import numpy as np

from featsieve.engine.arrays import HostArray

ROUND = (1, 2, 3, 5)  # times a power of ten


class Horizon:
    """Those whose outcome is known stand in for those who were lost, by censoring weights.

    An estimate comes with each row's influence on it, which includes that on the weights.
    """

    def __init__(self, times: HostArray, events: HostArray, ended: HostArray, time: float) -> None:
        """`ended` marks the events and also the competing ones."""
        self.cases, self._lost = events & (times <= time), ~ended & (times < time)
        self._ranks = np.unique(np.minimum(times, time), return_inverse=True)[1]
        losses = np.bincount(self._ranks, self._lost)
        self._later = _after(np.bincount(self._ranks))
        self._hazard = losses / np.maximum(losses + self._later, 1)
        followed = np.append(1, np.cumprod(1 - self._hazard))
        self.reached = bool(followed[-1] > 0)
        self.weights = ~self._lost / followed[self._ranks]

    def mean(self, values: HostArray) -> tuple[float, HostArray]:
        terms = self.weights * values / len(values)
        return float(terms.sum()), self._influences(terms) - terms.mean()

    def incidence(self) -> tuple[float, HostArray]:
        """Aalen and Johansen's estimate; without competing events, one less Kaplan-Meier."""
        return self.mean(self.cases)

    def auc(self, risks: HostArray, folds: HostArray) -> tuple[float, HostArray]:
        """How often a case has a higher risk than another row that the same model predicted."""
        right, pairs = np.zeros((2, len(risks)))
        for rows in (folds == fold for fold in np.unique(folds)):
            cases, others = rows & self.cases, rows & ~self.cases
            for own, rest, values in ((cases, others, risks), (others, cases, -risks)):
                right[own] = _weight_below(values[own], values[rest], self.weights[rest])
                pairs[own] = self.weights[rest].sum()
        total = self.weights @ pairs / 2 or np.nan
        area = float(self.weights @ right / 2 / total)
        return area, self._influences(self.weights * (right - area * pairs) / total)

    def _influences(self, terms: HostArray) -> HostArray:
        """On a sum of weighted terms. A row that is lost passes its weight to the later ones."""
        passed = _after(np.bincount(self._ranks, terms)) / np.maximum(self._later, 1)
        expected = np.append(0, np.cumsum(passed * self._hazard))[self._ranks + self._lost]
        return terms + self._lost * passed[self._ranks] - expected


def round_time(time: float) -> float:
    """The latest round number up to this one."""
    digits, power = f"{time:.9e}".split("e")
    return float(f"{max(each for each in ROUND if each <= float(digits))}e{power}")


def _after(values: HostArray) -> HostArray:
    return values.sum() - values.cumsum()


def _weight_below(values: HostArray, others: HostArray, weights: HostArray) -> HostArray:
    """A tie counts half."""
    order = np.argsort(others)
    ordered, sums = others[order], np.append(0, np.cumsum(weights[order]))
    return (sums[ordered.searchsorted(values)] + sums[ordered.searchsorted(values, "right")]) / 2
