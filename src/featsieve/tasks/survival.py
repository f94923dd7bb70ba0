"""Right-censored times as a target, with any events that compete with the one of interest."""

import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import ArrayLike
from scipy.stats import chi2
from sklearn.base import is_classifier, is_regressor

from featsieve.engine.arrays import HostArray, slices
from featsieve.engine.design import Design
from featsieve.engine.losses import Cox
from featsieve.engine.ridge import Ridge, SummedLoss
from featsieve.messages import listed, parameter, quoted
from featsieve.tasks.cox import RiskSets, cox_slopes
from featsieve.tasks.horizon import round_time
from featsieve.tasks.least_squares import NO_VARIATION, regressions
from featsieve.tasks.measures import Assessment, Forecasts
from featsieve.tasks.prognosis import Prognosis, at_higher_risk
from featsieve.tasks.regression import finite_numbers
from featsieve.tasks.scores import ScoreSums, concordant_pairs
from featsieve.tasks.target import (
    Effect,
    Figure,
    Formula,
    SampleOrder,
    Supervision,
    Target,
    Words,
    target_names_of,
)

LARGEST_CODE = 9  # in a column that says how each time ended
CENSORING = re.compile(
    r"censor|cnsr|(?<![a-z])cens(?![a-z])|alive|living|surviv(ed|or)", re.IGNORECASE
)


@dataclass(frozen=True)
class Survival(Target):
    """The outputs are log hazards: of the event, and of all competing events if there are any."""

    task = "survival"
    words = Words(
        score="Concordance is how often, of two samples, the one with the higher predicted risk "
        "had the event first; 1 is perfect.",
        coding="Survival needs the time as a number, and the event as 1 where it happened and 0 "
        "where the time is censored.",
        aim="to predict the time to an event",
        high_and_low="say whether higher values go with a higher or a lower hazard, the risk of "
        "the event",
        repeats="The risk groups and their measures are of the first time.",
        model="Cox",
        highlights=("hazard ratio", "time-dependent AUC", "observed over expected"),
    )
    figures = ("kaplan-meier", "calibration", "net-benefit")
    weight_decay = 15
    ridge_penalty = 50
    is_noisy = True  # one censored time says little of a patient's risk

    times: HostArray
    events: HostArray  # True where the time ended in the event of interest
    # Of a fitted model: times, and under them each output's cumulative hazard at a log hazard of 0.
    baseline: HostArray | None = None
    at_time: float | None = None  # the horizon, by which risks are predicted and checked
    event: int | None = None  # the code of the event of interest, if the user named it
    competing: HostArray | None = None  # True where another event ended the time

    @classmethod
    def of(cls, y: ArrayLike, event: int | None = None, at_time: float | None = None) -> Self:
        """From a column of times and a column of codes, in either order.

        0 means censored, unless it is the `event`: then every other code does.
        """
        times, codes = _times_and_codes(y, event)
        events = codes == (1 if event is None else event)
        if events.sum() < 2 or not times.any():
            raise ValueError("A survival target needs two or more events, and a time above 0.")
        if at_time is None:  # most samples are followed so long, and a fair share of events are in
            at_time = round_time(max(np.median(times), np.median(times[events])) or times.max())
        competing = (codes != 0) & ~events & (event != 0)
        kept = _checked_horizon(at_time), None if event is None else int(event)
        return cls(times, events, None, *kept, competing if competing.any() else None)

    def options(self) -> dict[str, Any]:
        return {"event": self.event, "at_time": self.at_time}

    def at(self, time: float) -> Self:
        """With this horizon, which must lie within the follow-up that a model learns from."""
        self._check_within_follow_up(np.array(_checked_horizon(time)))
        return replace(self, at_time=float(time))

    def __len__(self) -> int:
        return len(self.times)

    def of_rows(self, rows: HostArray) -> Self:
        competing = None if self.competing is None else self.competing[rows]
        return replace(self, times=self.times[rows], events=self.events[rows], competing=competing)

    def of_interest(self) -> Self:
        """With the competing events as censored, as they are for the event's own hazard."""
        return replace(self, competing=None)

    def for_selection(
        self, design: Design, candidates: HostArray, rng: np.random.Generator
    ) -> Self:
        return self.of_interest()

    def plain(self) -> HostArray:
        """In the form that scikit-survival's estimators take, which knows one kind of event."""
        y = np.empty(len(self), dtype=[("event", bool), ("time", float)])
        y["event"], y["time"] = self.events, self.times
        return y

    def supervision(self) -> Supervision:
        ranks = np.unique(self.times, return_inverse=True)[1][:, None] + 1.0
        return Supervision.by_row(Cox(), np.where(self._causes.T, ranks, -ranks))

    def summed_loss(self, weights: HostArray) -> SummedLoss:
        """A row's weight also counts in the risk sets of the others."""
        causes = [RiskSets(self.times, events, weights) for events in self._causes]

        def loss(outputs: HostArray) -> tuple[float, HostArray]:
            parts = [sets.loss(outputs[:, [j]]) for j, sets in enumerate(causes)]
            return sum(value for value, _ in parts), np.hstack([slopes for _, slopes in parts])

        return loss

    def as_fitted(self, outputs: HostArray, weights: HostArray) -> Self:
        times, hazards = np.union1d(self.times[self._causes.any(axis=0)], self.times.max()), []
        for j, events in enumerate(self._causes):
            sets = RiskSets(self.times, events, weights)
            sums = np.append(0, np.cumsum(sets.hazard_steps(outputs[:, [j]])))
            hazards.append(sums[np.searchsorted(self.times[sets.failed], times, "right")])
        baseline = np.array([times, *hazards])
        return replace(self.of_interest().of_rows(np.arange(0)), baseline=baseline)

    def threshold(self) -> float | None:
        """The mean log hazard of the training samples, which divides the two risk groups."""
        return None if self.baseline is None else 0.0

    def threshold_note(self, target_names: list[str]) -> str:
        risk = f" Its risk is of the event by time {self.at_time:g}." if self.at_time else ""
        return (
            f"A sample is at higher risk if its log hazard is above 0, the training average.{risk}"
        )

    def formula(self) -> Formula:
        if self._n_outputs > 1:
            return Formula(
                "Each sum is a log hazard. At each time in the baseline table, a cause's hazard is "
                "its step in cumulative hazard times exp(its sum). Of those still free of any "
                "event, a share 1 \N{MINUS SIGN} exp(-both hazards) then has one, divided between "
                "the causes as their hazards are. The risk adds up the part of the event of "
                "interest.",
                "hazard ratio",
            )
        return Formula(
            "The sum is the log hazard. The chance of being event-free at a time is "
            "exp(-H exp(sum)), where H is the cumulative hazard by then.",
            "hazard ratio",
        )

    def baseline_table(self) -> pd.DataFrame | None:
        if self.baseline is None:
            return None
        headings = ["time", "cumulative_hazard", "cumulative_competing_hazard"]
        return pd.DataFrame(self.baseline.T, columns=headings[: len(self.baseline)])

    def event_free(self, outputs: HostArray, times: HostArray) -> HostArray:
        """Free of the competing events too."""
        hazards = self._cumulative_hazards()
        self._check_within_follow_up(times)
        return np.exp(-np.exp(outputs) @ hazards[:, self._steps_by(times)])

    def risk(self, outputs: HostArray, times: HostArray) -> HostArray:
        """Of a fitted model: each row's cumulative incidence of the event by each time."""
        hazards, steps = self._cumulative_hazards(), self._steps_by(times)
        if len(hazards) == 1:
            return -np.expm1(-np.exp(outputs) * hazards[:, steps])
        hazards, risks = hazards[:, : steps.max() + 1], np.zeros((len(outputs), len(times)))
        for rows in slices(len(outputs), hazards.shape[1]):
            ratios, rises = np.exp(outputs[rows]), np.diff(hazards, prepend=0)
            ending = np.diff(-np.expm1(-ratios @ hazards), prepend=0)
            own = ratios[:, :1] * rises[0] / np.maximum(ratios @ rises, 1e-300)
            risks[rows] = np.cumsum(ending * own, axis=1)[:, steps]
        return risks

    def _cumulative_hazards(self) -> HostArray:
        """For each output, after none of the baseline's times, after one, and so on."""
        if self.baseline is None:
            raise ValueError("This model was saved without its baseline hazard. Fit it again.")
        return np.pad(self.baseline[1:], [(0, 0), (1, 0)])

    def _steps_by(self, times: HostArray) -> HostArray:
        assert self.baseline is not None
        return np.searchsorted(self.baseline[0], times, side="right")

    def _check_within_follow_up(self, times: HostArray) -> None:
        last = (self.times if self.baseline is None else self.baseline[0]).max(initial=0)
        if not (times >= 0).all() or times.max() > last:
            raise ValueError(
                f"A time must lie within the follow-up of the training samples, 0 to {last:g}."
            )

    def decode(self, outputs: HostArray) -> HostArray:
        return outputs[:, :1]

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        return not is_classifier(estimator) and not is_regressor(estimator)

    @classmethod
    def prediction_table(cls, estimator: Any, X: Any, target_names: list[str]) -> pd.DataFrame:
        table = pd.DataFrame({"log hazard": estimator.predict(X)})
        decoder = getattr(estimator, "decoder", None)
        if decoder is not None and decoder.at_time is not None:
            table["risk"] = decoder.risk(estimator.outputs(X), np.array([decoder.at_time]))[:, 0]
        return table

    def metrics(self, predictions: HostArray) -> dict[str, ScoreSums]:
        return {"concordance": concordant_pairs(self.times, self.events, predictions[:, 0])}

    def prognosis(self, forecasts: Forecasts) -> Prognosis:
        """Of each sample's first prediction, since a risk set cannot hold a sample twice."""
        at_time = self.at_time or self.of(self.plain()).at_time
        assert at_time is not None
        competing, higher = self._causes[1:].sum(axis=0) > 0, at_higher_risk(forecasts)
        every = Prognosis(self.times, self.events, competing, at_time, forecasts, higher)
        return every.of_rows(forecasts.first_times())

    def assessment(self, forecasts: Forecasts) -> Assessment:
        return self.prognosis(forecasts).assessment()

    def tuning_scores(self, outputs: HostArray, weights: HostArray) -> HostArray:
        return Target.tuning_scores(self.of_interest(), outputs[:, :1], weights)

    def composition(self, target_names: list[str]) -> dict[str, float]:
        counts = dict(
            zip(("events", "competing events"), self._causes.sum(1).tolist(), strict=False)
        )
        return {
            "samples": len(self),
            **counts,
            "median time observed": float(np.median(self.times)),
        }

    def report_figures(self) -> tuple[Figure, ...]:
        return self.figures

    def effect(self) -> Effect:
        return Effect(
            "Hazard ratio",
            "is for one standard deviation of the feature, or for the higher of only two values "
            "against the lower",
            none=1,
        )

    def effects_and_p(self, values: HostArray, given: HostArray, sets: HostArray) -> HostArray:
        """By Cox's regression and its likelihood-ratio test.

        To be quick, each column moves the covariates' model only by what they do not explain of it.
        """
        offsets = np.zeros((len(self), 1))
        if given.any():
            ones = np.ones(len(self))
            offsets = given @ Ridge(given, ones).fit(self.summed_loss(ones), 1, 1e-3)[:-1]
        left = pd.DataFrame(values - given @ regressions(values, given, sets).slopes)
        left -= left.groupby(sets).transform("mean")
        slopes, gains = cox_slopes(RiskSets(self.times, self.events), left.to_numpy(), offsets)
        varies = (left**2).sum() > NO_VARIATION
        return np.where(varies, [np.exp(slopes), chi2.sf(2 * gains, 1)], np.nan)

    def chance(self) -> dict[str, float]:
        return {"concordance": 0.5}

    def as_numbers(self) -> HostArray:
        """Each row's event less the hazard that it lived through: its martingale residual."""
        return -self.summed_loss(np.ones(len(self)))(np.zeros((len(self), self._n_outputs)))[1]

    @property
    def _causes(self) -> HostArray:
        """The events of each output, in a row."""
        return np.array([self.events] if self.competing is None else [self.events, self.competing])

    @property
    def _n_outputs(self) -> int:
        return len(self._causes) if self.baseline is None else len(self.baseline) - 1

    def strata(self) -> HostArray:
        # A handful of censored rows is no reason for fewer folds.
        return (self.events | (np.count_nonzero(~self.events) < 5)).astype(int)

    def effective_size(self) -> float:
        return 2.0 * self.events.sum()  # a pair takes an event and a later row

    def output_names(self, target_names: list[str]) -> list[Any]:
        return ["hazard", "competing hazard"][: self._n_outputs]

    def sample_order(self, values: HostArray, output_names: list[Any]) -> SampleOrder:
        rows = np.argsort(self.times)
        blocks = np.where(self.events[rows], "had the event", "was censored")
        blocks = np.where(self._causes[1:, rows].any(axis=0), "had another event", blocks)
        return SampleOrder(rows, blocks, "samples, from the shortest time to the longest")


def event_column(values: HostArray, largest_code: int = 2) -> int | None:
    """Which of two columns has small whole numbers for codes, if the other can be a time."""
    if values.shape[1:] != (2,) or values.min() < 0:
        return None
    tops = [np.inf if (column % 1).any() else column.max() for column in values.T]
    return int(np.argmin(tops)) if largest_code >= min(tops) < max(tops) else None


def _times_and_codes(y: Any, event: int | None) -> tuple[HostArray, HostArray]:
    """Stops wherever it is in doubt which code is the event."""
    cells = np.asarray(y)
    values = finite_numbers(structured_to_unstructured(cells) if cells.dtype.names else cells)
    if (column := event_column(values, LARGEST_CODE)) is None:
        raise ValueError(
            "A survival target needs two columns: the time, 0 or more, and the event, "
            "1 where it happened and 0 where the time is censored."
        )
    codes = np.unique(values[:, column]).astype(int).tolist()
    heading = (cells.dtype.names or target_names_of(y))[column]
    if event is None and CENSORING.search(heading):
        raise ValueError(
            f"The heading {quoted(heading)} leaves it open whether 1 marks an event or a censored "
            f"time. Set {parameter('event', 1)} or {parameter('event', 0)}, whichever is the event."
        )
    if codes == [1, 2]:
        raise ValueError(
            "The events are coded 1 and 2, and none is 0. Code a censored time as 0. If both are "
            f"events and no time is censored, recode 2 as 3 and set {parameter('event')}."
        )
    if (codes[-1] > 1) if event is None else (event not in codes):
        raise ValueError(
            f"The events are coded {listed(codes)}, where 0 means censored. Set "
            f"{parameter('event')} to the code of interest; the others compete with it."
        )
    return values[:, 1 - column], values[:, column]


def _checked_horizon(time: Any) -> float:
    if not isinstance(time, Real) or not 0 < float(time) < np.inf:
        raise ValueError(f"{parameter('at_time')} must be one time above 0; got {time!r}.")
    return float(time)
