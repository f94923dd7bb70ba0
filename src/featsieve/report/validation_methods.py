"""The Methods paragraph of a validation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from featsieve.evaluation.predictions import COVARIATES
from featsieve.evaluation.verdict import metric_name, rival_name
from featsieve.messages import counted, listed
from featsieve.model.disclosure import threshold_note
from featsieve.report.methods import (
    calling,
    measures,
    missing_values,
    preprocessing,
    samples_in_words,
    software,
)
from featsieve.tasks.intervals import SHARES

if TYPE_CHECKING:
    from featsieve.study.validation import Validation

RECENTRED = (
    "Without regard to the target, each feature was first moved to its training mean, and all "
    "were stretched by one factor."
)
MOVED = "Only its intercept and threshold were moved to another prevalence, which changes no call."


def validation_methods(results: "Validation") -> str:
    model, trained = results.model, results.model.composition_
    metric = results.evaluation.headline["metric"]
    kept = "features, coefficients and threshold" if threshold_note(model) else "features and fit"
    origin = f", trained on {samples_in_words(trained, None)}," if trained else ""
    sentences = [
        f"A model of {counted(len(model.panel_names_), 'feature')}{origin} was tested with "
        f"{software()} on {samples_in_words(results.composition, results.samples.n_subjects())}.",
        f"It also predicts from {listed(model.covariate_names_, 20)}."
        if model.covariate_names_
        else "",
        MOVED if results.moved_to_prevalence else f"Its {kept} were not changed.",
        *preprocessing(model),
        RECENTRED if results.recentred else "",
        *missing_values(model, results.shift["feature"][results.shift["measured"] < 1].tolist()),
        *calling(model),
        f"The main score was the {metric_name(metric)}.",
        f"Its 95% interval was {_interval(results)}.",
        *measures(results.evaluation),
        *_added_value(results),
        *_refitted_rivals(results),
        "" if results.cohorts is None else "Each cohort was also scored by itself.",
        "Each feature was also tested by itself, without correction for their number."
        * bool(results.shift["p"].notna().any()),
        "A recalibrated copy was fitted afterwards; no score here is of it."
        * (results.recalibrated is not None),
    ]
    return " ".join(filter(None, sentences))


def _interval(results: "Validation") -> str:
    metric, sampling = results.evaluation.headline["metric"], results.evaluation.sampling
    if (
        metric == "roc_auc"
        and sampling.rows_are_independent
        and results.evaluation.classes is not None
    ):
        return "DeLong's, or Wilson's for a perfect score"
    units = "subjects" if results.samples.n_subjects() else "samples"
    return f"from a jackknife over {units}" + ", in Wilson's form" * metric.startswith(SHARES)


def _added_value(results: "Validation") -> Iterator[str]:
    if COVARIATES in results.evaluation.frozen:
        yield "The model was compared with one of the covariates alone, frozen in the same way."
    if results.added_value is not None and results.samples.covariates is not None:
        yield (
            f"The {results.added_value.name} of the panel's score was adjusted for "
            f"{listed(results.samples.covariates.columns, 20)}, and tested by the likelihood ratio."
        )
    if len(against := results.replication.against):
        yield (
            f"A paired test compared the model's {metric_name(against['metric'].iloc[0])} with "
            f"that of {listed(against['rival'])}, taken in the better direction."
        )


def _refitted_rivals(results: "Validation") -> Iterator[str]:
    rivals = results.judgement.comparisons["rival"]
    if names := [rival_name(name) for name in rivals if name not in results.evaluation.frozen]:
        yield (
            "The model was compared with predictors that were cross-validated within the new "
            f"samples, on: {'; '.join(names)}."
        )
