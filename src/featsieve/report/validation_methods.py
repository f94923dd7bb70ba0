"""The Methods paragraph of a validation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from featsieve.evaluation.verdict import metric_name, rival_name
from featsieve.messages import counted, listed
from featsieve.model.disclosure import prevalence_note, threshold_note
from featsieve.report.methods import missing_values, preprocessing, samples_in_words, software
from featsieve.tasks.intervals import SHARES

if TYPE_CHECKING:
    from featsieve.study.validation import Validation

RECENTRED = (
    "Without regard to the target, each feature was first moved to its training mean, and all "
    "were stretched by one factor."
)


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
        f"Its {kept} were not changed.",
        *preprocessing(model),
        RECENTRED if results.recentred else "",
        *missing_values(model, results.shift["feature"][results.shift["measured"] < 1].tolist()),
        prevalence_note(model),
        threshold_note(model),
        f"The main score was the {metric_name(metric)}.",
        "Its 95% interval rests on a jackknife over subjects"
        + (", in Wilson's form." if metric.startswith(SHARES) else "."),
        *_refitted_rivals(results),
    ]
    return " ".join(filter(None, sentences))


def _refitted_rivals(results: "Validation") -> Iterator[str]:
    if rivals := [rival_name(name) for name in results.judgement.comparisons["rival"]]:
        yield (
            "It was compared with predictors that were cross-validated within the new samples, "
            f"on: {'; '.join(rivals)}."
        )
