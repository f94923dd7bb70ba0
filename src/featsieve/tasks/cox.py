"""Cox's partial likelihood, with Efron's rule for events at the same time."""

from typing import NamedTuple

import numpy as np
from scipy.stats import chi2

from featsieve.engine.arrays import HostArray

NEWTON_STEPS = 20
LONGEST_STEP = 1.0  # log hazard for a standard deviation
SETTLED = 1e-5  # the length of a last step; the next would be about its square
TINY = 1e-200


class RiskSets:
    """Who was at risk of each event. Arrays have a column for each of any number of models."""

    def __init__(
        self, times: HostArray, events: HostArray, weights: HostArray | None = None
    ) -> None:
        self.events, self._order = events[:, None], np.lexsort((~events, times))
        self.failed = self._order[events[self._order]]  # the rows of the events, earliest first
        self._before = np.searchsorted(times[self.failed], times, "left")
        self._upto = np.searchsorted(times[self.failed], times, "right")
        tied = (self._upto - self._before)[self.failed]
        self._start = np.searchsorted(times[self._order], times[self.failed])
        self._end = self._start + tied
        self._gone = ((np.arange(len(tied)) - self._before[self.failed]) / tied)[:, None]
        self.weights = np.ones((len(times), 1)) if weights is None else weights[:, None]
        self._event_weights = self.mean_of_ties(self.weights[self.failed])

    def sums(self, values: HostArray) -> HostArray:
        """For each event, the sum over those at risk. Tied events leave by equal shares."""
        from_here = _running(values[self._order[::-1]])[::-1]
        return (1 - self._gone) * from_here[self._start] + self._gone * from_here[self._end]

    def accrued(self, steps: HostArray) -> HostArray:
        """For each row, the sum over the events that it was at risk of."""
        missed = _running(steps * self._gone)
        return _running(steps)[self._upto] - self.events * (
            missed[self._upto] - missed[self._before]
        )

    def mean_of_ties(self, steps: HostArray) -> HostArray:
        sums, before, upto = _running(steps), self._before[self.failed], self._upto[self.failed]
        return (sums[upto] - sums[before]) / (upto - before)[:, None]

    def hazard_steps(self, log_hazards: HostArray) -> HostArray:
        """What each event adds to the cumulative hazard at a log hazard of 0."""
        return self._event_weights / (self.sums(self.weights * np.exp(log_hazards)) + TINY)

    def loss(self, log_hazards: HostArray) -> tuple[float, HostArray]:
        """The negative log likelihood, and its gradient."""
        logs, observed = log_hazards - log_hazards.max(), self.weights * self.events
        hazards = self.weights * np.exp(logs)
        totals = self.sums(hazards) + TINY
        value = np.vdot(self._event_weights, np.log(totals)) - np.vdot(observed, logs)
        return float(value), hazards * self.accrued(self._event_weights / totals) - observed

    def moments(self, x: HostArray, hazards: HostArray) -> tuple[HostArray, ...]:
        """For each event: the hazard of those at risk, and their mean and variance of x."""
        totals = self.sums(hazards) + TINY
        means = self.sums(hazards * x) / totals
        return totals, means, self.sums(hazards * x * x) / totals - means**2

    def share_failed_before(self) -> HostArray:
        """For each event, one less the Kaplan-Meier estimate just before its time."""
        left = np.cumprod(1 - 1 / self.sums(np.ones_like(self.weights)))
        return 1 - np.append(1, left)[self._before[self.failed]]


def cox_slopes(
    sets: RiskSets, values: HostArray, offsets: HostArray | float = 0
) -> tuple[HostArray, HostArray]:
    """For each standardised column, on the rows that have it: its slope, or NaN if no finite one
    fits best, and what that adds to the log likelihood.
    """
    measured, x, moving = ~np.isnan(values), np.nan_to_num(values), np.arange(values.shape[1])
    slopes, at_first, at_last = np.zeros((3, len(moving)))
    for step in range(NEWTON_STEPS):
        own, known = x[:, moving], measured[:, moving]
        logs = slopes[moving] * own + offsets
        logs -= logs.max(axis=0)
        totals, means, variances = sets.moments(own, known * np.exp(logs))
        terms = [logs[sets.failed] - np.log(totals), own[sets.failed] - means, variances]
        at_last[moving], score, information = np.sum(terms, axis=1, where=known[sets.failed])
        at_first = at_first if step else at_last.copy()
        changes = score / np.where(information > 1e-6, information, np.nan)
        slopes[moving] += changes.clip(-LONGEST_STEP, LONGEST_STEP)
        if not len(moving := moving[abs(changes) > SETTLED]):
            break
    slopes[moving] = np.nan
    return slopes, at_last - at_first


class CoxFit(NamedTuple):
    slope: float  # NaN if no finite one fits best
    influences: HostArray  # of each row on it
    p_proportional: float  # Grambsch and Therneau's test that the slope is the same at all times


def cox_fit(times: HostArray, events: HostArray, values: HostArray) -> CoxFit:
    """Cox's regression on one column."""
    sets, spread = RiskSets(times, events), values.std() or 1
    x = (values - values.mean())[:, None] / spread
    if np.isnan(slope := float(cox_slopes(sets, x)[0][0])):
        return CoxFit(np.nan, np.zeros(len(times)), np.nan)
    logs = slope * x - np.max(slope * x)
    (_, means, variances), steps = sets.moments(x, np.exp(logs)), sets.hazard_steps(logs)
    surprises = x[sets.failed] - sets.mean_of_ties(means)  # Schoenfeld's residuals
    residuals = np.exp(logs) * (sets.accrued(steps * means) - x * sets.accrued(steps))
    residuals[sets.failed] += surprises
    clock, information = sets.share_failed_before(), variances.sum()
    clock -= np.vdot(clock, variances) / information
    trend = np.vdot(clock, surprises) ** 2 / (np.vdot(clock**2, variances) or np.nan)
    return CoxFit(slope / spread, residuals[:, 0] / information / spread, float(chi2.sf(trend, 1)))


def _running(values: HostArray) -> HostArray:
    return np.cumulative_sum(values, axis=0, include_initial=True)
