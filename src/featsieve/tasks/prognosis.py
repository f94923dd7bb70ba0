"""How predicted risks go with the times of events, and what acting on them is worth."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from featsieve.engine.arrays import HostArray
from featsieve.tasks.cox import cox_fit
from featsieve.tasks.diagnosis import BIN_SIZE, LEAST_SLOPE, MOST_BINS
from featsieve.tasks.horizon import Horizon, round_time
from featsieve.tasks.measures import TAIL, UNKNOWN, Assessment, Forecasts, Interval, Measure, wilson

TOLERATED_RATIO = 1.2  # of the observed risk to the predicted one, or the other way round
WRONG_UNIT_RATIO = 4
TOLERATED_CHANGE = 1.3  # from the early hazard ratio to the late one
MOST_STEPS = 200  # of a curve


@dataclass(frozen=True)
class Prognosis:
    """One prediction for each sample, beside what became of it."""

    times: HostArray
    events: HostArray
    competing: HostArray
    at_time: float
    forecasts: Forecasts
    higher: HostArray  # whether it is in the group at higher risk

    @property
    def probabilities(self) -> HostArray | None:
        """The predicted risks of the event by `at_time`, if these samples can check them."""
        known = "risk" in self.forecasts.table and self._horizon().reached
        return self.forecasts.column("risk").astype(float) if known else None

    def of_rows(self, rows: HostArray) -> Self:
        outcomes = self.times[rows], self.events[rows], self.competing[rows]
        return type(self)(*outcomes, self.at_time, self.forecasts.of_rows(rows), self.higher[rows])

    def risk_groups(self) -> dict[str, Self]:
        groups = {"lower risk": ~self.higher, "higher risk": self.higher}
        return {name: self.of_rows(rows) for name, rows in groups.items() if rows.any()}

    def incidence(self, time: float | None = None) -> Interval:
        """The share that had the event by a time. It describes the samples, and no model."""
        described = replace(self, forecasts=replace(self.forecasts, crossed=False))
        horizon = self._horizon(time)
        return described._share(*horizon.incidence(), np.count_nonzero(horizon.weights))

    def curve(self) -> pd.DataFrame:
        """The cumulative `incidence` from each `time` on, with its band from `low` to `high`."""
        steps = np.unique(self.times[self.events])
        steps = steps[:: len(steps) // MOST_STEPS + 1]
        times = np.unique([0, *steps, self.times.max()])
        points = [(time, *self.incidence(time)) for time in times]
        return pd.DataFrame(points, columns=["time", "incidence", "low", "high"])

    def calibration_bins(self) -> HostArray:
        """For groups of like risk: their mean, and the observed incidence with its interval."""
        risks = self.probabilities
        assert risks is not None
        count = int(np.clip(2 * self._horizon().cases.sum() // BIN_SIZE, 3, MOST_BINS))
        numbers = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
        groups = (numbers == number for number in np.unique(numbers))
        return np.array([(risks[rows].mean(), *self.of_rows(rows).incidence()) for rows in groups])

    def net_benefit(self, thresholds: HostArray, probabilities: HostArray) -> HostArray:
        """True less false positives a sample, the false ones weighed by the odds (Vickers)."""
        acted = [probabilities >= threshold for threshold in thresholds]
        right = np.array([self.of_rows(rows).incidence()[0] if rows.any() else 0 for rows in acted])
        return np.mean(acted, axis=1) * (right - (1 - right) * thresholds / (1 - thresholds))

    def assessment(self) -> Assessment:
        one, other = self._of_hazards(), self._at_horizon()
        return Assessment(one.measures + other.measures, one.reservations + other.reservations)

    def _of_hazards(self) -> Assessment:
        ratio = self._hazard_ratio(self.events)
        measures, said = [Measure("hazard ratio", "higher against lower risk", *ratio)], []
        fit = cox_fit(self.times, self.events, self.forecasts.column("log hazard").astype(float))
        if None not in self.forecasts.thresholds.values():  # or the risks need not be log hazards
            slope = self.forecasts.around(fit.slope, fit.influences)
            measures.append(Measure("calibration slope", "log hazard", *slope))
            if slope[2] < LEAST_SLOPE:
                said.append("Its risks differ more between samples than these samples bear out.")
        turn = self._turning_time()
        early, late = map(self._hazard_ratio, self.events & [self.times <= turn, self.times > turn])
        measures += [
            Measure("early hazard ratio", f"up to time {turn:g}", *early),
            Measure("late hazard ratio", f"after time {turn:g}", *late),
            Measure("proportional hazards p", "log hazard", fit.p_proportional, np.nan, np.nan),
        ]
        if fit.p_proportional < 2 * TAIL and _fold_change(early[0], late[0]) > TOLERATED_CHANGE:
            p = "p < 0.001" if fit.p_proportional < 0.001 else f"p = {fit.p_proportional:.2g}"
            said.append(
                f"The hazards are not proportional ({p}): the risk groups' ratio of "
                f"{ratio[0]:.1f} is {early[0]:.1f} up to time {turn:g}, and {late[0]:.1f} after."
            )
        return Assessment(measures, said)

    def _at_horizon(self) -> Assessment:
        horizon, when, measures = self._horizon(), f"by time {self.at_time:g}", []
        if not horizon.reached:
            short = (
                f"Follow-up ends at {self.times.max():g}, so the risks {when} cannot be checked. "
                "Are the times in the same unit as in training?"
            )
            return Assessment([], [short])
        for name, group in self.risk_groups().items():
            share, low, high = group.incidence() if group._horizon().reached else UNKNOWN
            measures.append(
                Measure("cumulative incidence", f"{name}, {when}", share, low, high)
                if self.competing.any()
                else Measure("event-free share", f"{name}, {when}", 1 - share, 1 - high, 1 - low)
            )
        risks = self.probabilities
        order = self.forecasts.column("log hazard").astype(float) if risks is None else risks
        fewer = min(horizon.cases.sum(), np.count_nonzero(horizon.weights * ~horizon.cases))
        auc = self._share(*horizon.auc(order, self.forecasts.column("fold")), fewer)
        found, said = {"time-dependent AUC": auc}, []
        if risks is not None:
            found |= self._calibration(horizon, risks)
            said = _miscalibration(found["observed over expected"], float(risks.mean()), when)
        measures += [Measure(name, when, *interval) for name, interval in found.items()]
        return Assessment(measures, said)

    def _calibration(self, horizon: Horizon, risks: HostArray) -> dict[str, Interval]:
        (observed, pulls), expected = horizon.incidence(), max(float(risks.mean()), 1e-12)
        ratio = self._size(
            observed / expected, (pulls - observed * (risks / expected - 1) / len(risks)) / expected
        )
        return {
            "Brier score": self._size(*horizon.mean((horizon.cases - risks) ** 2)),
            "Brier score of one risk for all": self._size(
                *horizon.mean((horizon.cases - observed) ** 2)
            ),
            "observed over expected": ratio if observed else (0, 0, self.incidence()[2] / expected),
        }

    def _horizon(self, time: float | None = None) -> Horizon:
        ended = self.events | self.competing
        return Horizon(self.times, self.events, ended, self.at_time if time is None else time)

    def _turning_time(self) -> float:
        """The horizon, unless that would leave few of the events on one side."""
        times = self.times[self.events & (self.times > 0)]
        if not len(times) or 0.2 <= np.mean(times <= self.at_time) <= 0.8:
            return self.at_time
        return round_time(float(np.median(times)))

    def _hazard_ratio(self, events: HostArray) -> Interval:
        fit = cox_fit(self.times, events, self.higher.astype(float))
        ratio, low, high = np.exp(self.forecasts.around(fit.slope, fit.influences)).tolist()
        return ratio, low, high

    def _size(self, value: float, influences: HostArray) -> Interval:
        """With its interval on the log scale."""
        factor = np.exp(self.forecasts.around(0, influences / (value or 1))[2])
        return value, value / factor, value * factor

    def _share(self, value: float, influences: HostArray, n_trials: Any) -> Interval:
        """With its interval on the logit scale, or Wilson's if it is all or none."""
        if np.isclose(value, 0) or np.isclose(value, 1):
            return float(round(value)), *wilson(round(value), max(n_trials, 1), TAIL)
        _, low, high = expit(self.forecasts.around(logit(value), influences / value / (1 - value)))
        return value, float(low), float(high)


def at_higher_risk(forecasts: Forecasts) -> HostArray:
    """Above the predictor's own threshold, or if it has none, above the median of its fold."""
    risks, folds = forecasts.table["log hazard"], forecasts.table["fold"]
    thresholds = folds.map(forecasts.thresholds).astype(float)
    return (risks > thresholds.fillna(risks.groupby(folds).transform("median"))).to_numpy()


def _miscalibration(observed_over_expected: Interval, expected: float, when: str) -> list[str]:
    ratio, low, high = observed_over_expected
    if not (low > 1 or high < 1) or _fold_change(ratio, 1) < TOLERATED_RATIO:
        return []
    said = (
        f"Its risks are {'under' if ratio > 1 else 'over'}estimated here: {ratio * expected:.1%} "
        f"had the event {when}, where it predicted {expected:.1%}."
    )
    if _fold_change(ratio, 1) > WRONG_UNIT_RATIO:
        said += " Are the times in the same unit as in training?"
    return [said]


def _fold_change(one: float, other: float) -> float:
    return max(one / other, other / one) if one and other else np.inf
