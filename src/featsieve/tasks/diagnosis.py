"""A test for one condition: its calls, its probabilities, and what acting on them is worth."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from featsieve.engine.arrays import HostArray
from featsieve.tasks.measures import UNKNOWN, Assessment, Forecasts, Interval, Measure
from featsieve.tasks.pairs import IN_ORDER, is_matched, pairs_in_order
from featsieve.tasks.precision import average_precision

LEAST_PROBABILITY = 1e-7  # single precision cannot come nearer to 1
NEWTON_STEPS = 50
TOLERATED_BIAS = 0.1  # of the mean probability
LEAST_SLOPE = 0.6
BIN_SIZE, MOST_BINS = 20, 10


@dataclass(frozen=True)
class Diagnosis:
    name: str  # of the condition
    present: HostArray
    called: HostArray
    probabilities: HostArray | None
    forecasts: Forecasts
    prevalence: float | None = None  # in the population of use, if that is not the samples' own

    def assessment(self) -> Assessment:
        found = self.rates() | self._of_probabilities()
        measures = [Measure(name, self.name, *interval) for name, interval in found.items()]
        return Assessment(measures, self._reservations(found))

    def rates(self) -> dict[str, Interval]:
        share, right = self.forecasts.share, self.called == self.present
        sensitivity, specificity = share(right, self.present), share(right, ~self.present)
        ppv, npv = share(right, self.called), share(right, ~self.called)
        if self.prevalence is not None:
            ppv = _predictive_value(sensitivity, specificity, self.prevalence)
            npv = _predictive_value(specificity, sensitivity, 1 - self.prevalence)
        return {"sensitivity": sensitivity, "specificity": specificity, "PPV": ppv, "NPV": npv}

    def weights(self) -> HostArray:
        """Each row's share of the population of use."""
        weights, own = np.ones(len(self.present)), self.present.mean()
        if self.prevalence is not None and 0 < own < 1:
            weights = np.where(
                self.present, self.prevalence / own, (1 - self.prevalence) / (1 - own)
            )
        return weights / weights.sum()

    def net_benefit(self, thresholds: HostArray, probabilities: HostArray) -> HostArray:
        """True less false positives a sample, the false ones weighed by the odds (Vickers)."""
        weights = self.weights()
        cases, others = weights * self.present, weights * ~self.present
        acted = (probabilities >= threshold for threshold in thresholds)
        true, false = np.transpose([(cases @ rows, others @ rows) for rows in acted])
        return true - false * thresholds / (1 - thresholds)

    def calibration_bins(self) -> HostArray:
        """For groups of like probability: their mean, and the share present with its interval."""
        assert self.probabilities is not None
        count = int(np.clip(len(self.forecasts.first_times()) // BIN_SIZE, 3, MOST_BINS))
        edges = np.quantile(self.probabilities, np.arange(1, count) / count)
        numbers, weights = np.searchsorted(edges, self.probabilities), self.weights()
        # A group's odds in the population differ from those in the samples by one factor.
        shift = logit(weights @ self.present) - logit(self.present.mean())
        bins = []
        for rows in (numbers == number for number in np.unique(numbers)):
            observed = logit(self.forecasts.share(self.present, rows))
            mean = np.average(self.probabilities[rows], weights=weights[rows])
            bins.append([mean, *expit(observed + shift)])
        return np.array(bins)

    def _of_probabilities(self) -> dict[str, Interval]:
        if self.probabilities is None:
            return {}
        errors, weights = self.probabilities - self.present, self.weights()
        firsts, of_pairs = self.forecasts.first_times(), {}
        if is_matched(self.present[firsts], self.forecasts.subjects[firsts]):
            in_order = pairs_in_order(self.present, self.probabilities, self.forecasts)
            of_pairs[IN_ORDER] = in_order
        return {
            **of_pairs,
            **average_precision(self),
            "Brier score": self.forecasts.mean_size(errors**2, weights),
            "calibration slope": self._calibration_slope(self.probabilities),
            "mean excess probability": self._excess(errors, weights),
        }

    def _excess(self, errors: HostArray, weights: HostArray) -> Interval:
        """With a given prevalence, the mix of the classes is no source of error."""
        if self.prevalence is None or not np.ptp(self.present.astype(int)):
            return self.forecasts.mean(errors, weights)
        usual = np.where(self.present, errors[self.present].mean(), errors[~self.present].mean())
        return self.forecasts.around(float(weights @ errors), weights * (errors - usual))

    def _calibration_slope(self, probabilities: HostArray) -> Interval:
        """Of a logistic regression on the predicted log odds. Separated classes have none."""
        odds = logit(probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))
        cases, others = odds[self.present], odds[~self.present]
        if not (len(cases) and len(others)):
            return UNKNOWN
        if cases.min() >= others.max() or others.min() >= cases.max():
            return UNKNOWN
        inputs, line = np.column_stack([np.ones(len(odds)), odds]), np.zeros(2)
        for _ in range(NEWTON_STEPS):
            fitted = expit(inputs @ line)
            information = inputs.T @ (inputs * (fitted * (1 - fitted))[:, None])
            influences = inputs * (self.present - fitted)[:, None] @ np.linalg.pinv(information)
            line += (step := influences.sum(axis=0))
            if abs(step).max() < 1e-8:
                break
        return self.forecasts.around(float(line[1]), influences[:, 1])

    def _reservations(self, found: dict[str, Interval]) -> list[str]:
        said = []
        if found["sensitivity"][0] < 0.5:
            said.append(f"At its threshold it misses most of the samples that are {self.name}.")
        if found["specificity"][0] < 0.5:
            said.append(f"At its threshold it wrongly calls most other samples {self.name}.")
        excess, low, high = found.get("mean excess probability", UNKNOWN)
        if abs(excess) > TOLERATED_BIAS and low * high > 0:
            side = "high" if excess > 0 else "low"
            said.append(
                f"Its probabilities of {self.name} are too {side} for these samples, by "
                f"{100 * abs(excess):.0f} points on average."
            )
        if found.get("calibration slope", UNKNOWN)[2] < LEAST_SLOPE:
            said.append("Its probabilities are more extreme than these samples bear out.")
        return said


def _predictive_value(own: Interval, other: Interval, prevalence: float) -> Interval:
    """Bayes' rule, at the two rates and at the like ends of their intervals."""
    right, wrong = prevalence * np.array(own), (1 - prevalence) * (1 - np.array(other))
    with np.errstate(invalid="ignore"):
        value, low, high = (right / (right + wrong)).tolist()
    return value, low, high
