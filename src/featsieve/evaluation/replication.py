"""What a validation asks beyond its score: did it hold, what does it add, and what differs."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import norm

from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import dense, read
from featsieve.evaluation.scoreboard import COMPARISONS
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import STANDINGS, difference, interval, metric_name, standing
from featsieve.messages import listed, parameter, quoted, shortened
from featsieve.model.panel_model import PanelModel
from featsieve.selectors.covariates import encode_covariates
from featsieve.selectors.univariate import each_feature
from featsieve.tasks.association import AdjustedEffect, adjusted_effect
from featsieve.tasks.intervals import Sampling
from featsieve.tasks.measures import TAIL
from featsieve.tasks.scores import concordant_pairs, format_number, format_score, ordered_pairs
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Target

TOLERATED_LOSS = 0.15  # of the discovery's lead over chance
LEAST_SHIFT = 0.5  # training standard deviations
LEAST_CHANGE_OF_SHARE = 0.1
CLEAR_DIFFERENCE = 3  # standard errors; many features and classes are looked at


@dataclass(frozen=True)
class Replication:
    shift: pd.DataFrame
    added_value: AdjustedEffect | None
    against: pd.DataFrame  # with the columns of an evaluation's comparisons
    findings: list[str]
    reservations: list[str]

    @classmethod
    def of(
        cls,
        saved: PanelModel,
        model: PanelModel,
        setup: Setup,
        evaluation: Evaluation,
        markers: pd.DataFrame,
    ) -> Self:
        """`model` is the `saved` one as it was scored, which may be re-centred."""
        samples = setup.samples
        inputs = dense(read(model.predictor_inputs(setup.table, setup.names, samples)))
        scores = _scores(model, inputs, samples.target)
        values = inputs[:, : len(model.panel_)]
        shift = _features(saved, setup, values, one_score=scores.shape[1] == 1)
        added = _added_value(model, setup, inputs)
        rows = [_compared(scores, marker, samples) for _, marker in markers.items()]
        against = pd.DataFrame(rows, columns=[*COMPARISONS, "p"]).dropna(subset="difference")
        held, is_reservation = _whether_it_held(model, evaluation)
        findings = [
            "" if is_reservation else held,
            *map(_on_marker, against.itertuples()),
            "" if added is None else _on_added_value(added),
            _on_replication(shift),
            _on_differences(model, samples, shift),
        ]
        return cls(shift, added, against, list(filter(None, findings)), [held] * is_reservation)


def _whether_it_held(model: PanelModel, evaluation: Evaluation) -> tuple[str, bool]:
    """The two studies are independent, so their intervals' arms add in squares."""
    old, summary = model.held_out_score_, evaluation.summary
    own = summary[summary["method"] == evaluation.headline["method"]]
    if old is None or (rows := own[own["metric"] == old.metric]).empty:
        return "", False
    new, name = rows.iloc[0], metric_name(old.metric)
    both = (
        f"{format_score(new.score, old.metric)} here, and was {format_score(old.score, old.metric)}"
        f" ({interval(old)}) on held-out samples in discovery."
    )
    loss = old.score - new.score
    if loss > np.hypot(old.score - old.low, new.high - new.score):
        return f"Its score fell: the {name} is {both}", True
    if not old.beats_chance:
        return f"The {name} is {both}", False
    if loss > TOLERATED_LOSS * (old.score - old.chance):
        return f"Its score may have fallen, though not beyond doubt: the {name} is {both}", True
    return f"Its score held: the {name} is {both}", False


def _features(
    model: PanelModel, setup: Setup, values: HostArray, *, one_score: bool
) -> pd.DataFrame:
    """The table of shifts, with each feature's own effect in training and here."""
    samples = setup.samples
    table = model.shift_table(setup.table, setup.names, cohort=samples.cohorts)
    least = CLEAR_DIFFERENCE * _error_of_difference(model, samples)
    table["shifted"] = table["shift"].abs() > max(LEAST_SHIFT, least)
    table["training_effect"] = trained = table.pop("training_effect")
    table[["effect", "p"]] = np.nan
    if samples.target.can_be_learnt():
        numbers = np.where(table["mean"].notna(), values, np.nan)
        found = each_feature(numbers, samples.target, samples.subjects(), _influences(samples))
        table[["effect", "p"]] = found[["effect", "p"]]
    none = samples.target.effect().none
    agreement = (trained - none) * (table["effect"] - none)
    if not one_score:  # the class or output that stands out may change, and the sign with it
        agreement = agreement.abs()
    cases = [agreement.isna(), ~(table["p"] < 2 * TAIL), agreement > 0]
    return table.assign(replicates=np.select(cases, ["", "not shown", "yes"], "reversed"))


def _influences(samples: Samples) -> pd.DataFrame | None:
    """None if they have too many levels to be allowed for in so few samples."""
    if (frame := samples.influences()) is not None:
        with suppress(ValueError):
            encode_covariates(frame, np.random.default_rng(0))
            return frame
    return None


def _on_replication(shift: pd.DataFrame) -> str:
    known, said = shift[shift["replicates"] != ""], ""
    if known.empty:
        return ""
    if len(reverse := known["feature"][known["replicates"] == "reversed"]):
        said = f" The effect is reversed for {listed(reverse)}."
    count = np.count_nonzero(known["replicates"] == "yes")
    features = "features" if len(known) == len(shift) else "comparable features"
    return f"Taken one at a time, {count} of {len(known)} {features} replicate (p < 0.05).{said}"


def _on_differences(model: PanelModel, samples: Samples, shift: pd.DataFrame) -> str:
    found = [
        f"{shortened(row['feature'])} is {abs(row['shift']):.1f} SD "
        + ("higher" if row["shift"] > 0 else "lower")
        for _, row in shift[shift["shifted"]].iterrows()
    ]
    old, new = model.composition_ or {}, samples.target.composition(samples.target_names)
    for name in (name for name in new if isinstance(old.get(name), int)):
        was, now = old[name] / old["samples"], new[name] / new["samples"]
        error = _error_of_difference(model, samples) * np.sqrt(was * (1 - was))
        if abs(now - was) > max(LEAST_CHANGE_OF_SHARE, CLEAR_DIFFERENCE * error):
            found.append(f"the share of {shortened(name)} is {now:.0%}, not {was:.0%}")
    if found:
        more = ", among other things" * (len(found) > 5)
        return f"This cohort differs from the training one{more}: {'; '.join(found[:5])}."
    if model.harmonize:
        return "Each feature was standardised within the cohort, so no shift can show."
    return "" if shift["shift"].isna().all() else "No feature is clearly shifted from training."


def _error_of_difference(model: PanelModel, samples: Samples) -> float:
    """Between the two cohorts' means, in standard deviations."""
    trained = (model.composition_ or {}).get("samples", np.inf)
    return float(np.sqrt(1 / (samples.n_subjects() or samples.size) + 1 / trained))


def _scores(model: PanelModel, inputs: HostArray, target: Target) -> HostArray:
    """Its predictions on the scale of its regression, with one column for two classes."""
    values, classes = target.predictions_of(model.predictor_, inputs), target.as_classes()
    if classes is None:
        return logit(values.clip(1e-12, 1 - 1e-12)) if target.has_probabilities else values
    logs = np.log(values.clip(1e-300))
    logs -= logs.mean(axis=1, keepdims=True)
    return logs[:, [classes.positive()]] if len(classes.labels) == 2 else logs


def _added_value(model: PanelModel, setup: Setup, inputs: HostArray) -> AdjustedEffect | None:
    """Of the panel's own part of the score, given the covariates, their model and the site."""
    samples, clinical = setup.samples, model.clinical_model()
    influences = _influences(samples)
    if samples.covariates is None or influences is None or not samples.target.can_be_learnt():
        return None
    given = [encode_covariates(influences, np.random.default_rng(0))]
    if clinical is not None and clinical.finds_covariates(samples.covariates):
        own = clinical.predictor_inputs(setup.table, setup.names, samples)
        given.append(_scores(clinical, dense(read(own)), samples.target))
    panel_alone = np.where(np.arange(inputs.shape[1]) < len(model.panel_), inputs, np.nan)
    scores = _scores(model, panel_alone, samples.target)
    return adjusted_effect(samples.target, scores, np.hstack(given), samples.subjects())


def _on_added_value(added: AdjustedEffect) -> str:
    test = f"(likelihood-ratio test, {_p(added.p)})"
    if np.isnan(added.value):
        return f"Adjusted for the covariates, the panel's score has no finite {added.name} {test}."
    value, low, high = map(format_number, added[1:4])
    return (
        f"Adjusted for the covariates, the {added.name} for one SD of the panel's score is {value} "
        f"({low} to {high}; {test[1:]}."
    )


def _compared(scores: HostArray, marker: pd.Series, samples: Samples) -> tuple[object, ...]:
    """On the rows that have the marker, which is taken in whichever direction suits it."""
    if marker.dtype.kind not in "biuf" or marker.nunique() < 2:
        raise ValueError(
            f"{parameter('against')} needs numbers that vary, and {quoted(marker.name)} has none."
        )
    rows = np.flatnonzero(marker.notna())
    target, every = samples.target.of_rows(rows), np.arange(len(rows))
    if scores.shape[1] > 1:
        raise ValueError(f"{parameter('against')} needs two classes, one number, or survival.")
    sampling = Sampling.of(target, samples.subjects()[rows], [(every[:0], every)], in_time=False)
    classes, estimates = target.as_classes(), []
    metric = "concordance" if classes is None else "roc_auc"
    for values in (scores[rows, 0], marker.to_numpy(float)[rows], -marker.to_numpy(float)[rows]):
        if classes is not None:
            sums = ordered_pairs(classes.codes[:, None] == classes.positive(), values[:, None])
        elif isinstance(target, Survival):
            sums = concordant_pairs(target.times, target.events, values)
        else:
            sums = concordant_pairs(-target.as_numbers()[:, 0], every >= 0, values)
        estimates.append(sampling.estimate([(every, sums)], metric, learnt=False, is_share=True))
    ours, theirs = estimates[0], max(estimates[1:], key=lambda one: one.score)
    lead, (low, high) = ours.score - theirs.score, sampling.paired_bounds(ours - theirs)
    p = 2 * norm.sf(abs(lead) * norm.isf(TAIL) / max(high - lead, lead - low))
    return "model", str(marker.name), metric, ours.score, theirs.score, lead, low, high, p


def _on_marker(row: Any) -> str:
    ours, theirs = (format_score(score, row.metric) for score in (row.score, row.rival_score))
    how = STANDINGS.get(standing(row), "not comparable with")
    return (
        f"By {metric_name(row.metric)}, it is {how} {shortened(row.rival)}: {ours} against "
        f"{theirs}, a difference of {difference(row)}, {_p(row.p)}."
    )


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
