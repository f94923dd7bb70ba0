"""A paragraph for a paper's Methods, true to one run."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from featsieve.evaluation.predictions import COVARIATES
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import metric_name, rival_name
from featsieve.messages import counted, listed
from featsieve.model.disclosure import gap_fills, prevalence_note, threshold_note
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.depth import is_mode, normalisation_note
from featsieve.selectors.expression_limits import USUAL_DETECTION
from featsieve.tasks.intervals import SHARES
from featsieve.tasks.scores import format_amount

if TYPE_CHECKING:
    from featsieve.study.study import Study

ENCODER = "the Sparse Centroid-Encoder of Ghosh and Kirby"
NETWORK = "a network with a sparse first layer, after Zheng and Washizawa"
SEARCHES = {
    "trees": "backward elimination under boosted trees",
    "linear": "forward selection under a shrunken linear model, which allows for redundancy",
    "network": "stepwise elimination of the inputs of a small neural network",
}
SELECTORS = {
    "anova": "the F test of each feature alone",
    "lasso": "their order of entry into the lasso's path",
    "SparseCentroidEncoder": ENCODER,
    "SparseCentroidEncoderCV": f"{ENCODER}, tuned by cross-validation",
    "SparseMLPClassifier": NETWORK,
    "SparseMLPRegressor": NETWORK,
}


def study_methods(results: "Study") -> str:
    model, evaluation = results.model, results.evaluation
    n_features = int((model.kinds_ != "unused").sum())
    sentences = [
        f"{samples_in_words(results.composition, results.samples.n_subjects())} with "
        f"{counted(n_features, 'feature')} were analysed with {software()}.",
        *preprocessing(model),
        *_selection(results),
        *_predictor(results),
        *_testing(results),
        _intervals(evaluation),
        *_stability(results),
        "" if evaluation.headline["beats_chance"] else "The panel was not shown to beat chance.",
    ]
    return " ".join(filter(None, sentences))


def figure_of(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else format_amount(value)


def software() -> str:
    return f"featsieve {version('featsieve')}"


def samples_in_words(composition: dict[str, float], n_subjects: int | None) -> str:
    samples = counted(int(composition["samples"]), "sample")
    subjects = f" of {counted(n_subjects, 'subject')}" if n_subjects else ""
    figures = [f"{name}: {figure_of(value)}" for name, value in composition.items()][1:]
    return samples + subjects + (f" ({listed(figures, 12)})" if figures else "")


def preprocessing(model: PanelModel) -> Iterator[str]:
    if note := normalisation_note(model.normalize, model.kinds_):
        yield note.replace(" are ", " were ", 1) + "."


def _selection(results: "Study") -> Iterator[str]:
    selector = results.model.selector_
    name, size = selector.method_name(), counted(len(results.panel), "feature")
    method = SEARCHES.get(getattr(selector, "search_", "")) or SELECTORS.get(name, name)
    chosen = ", a size chosen from the data," if selector.requested_size() is None else ""
    yield f"A panel of {size}{chosen} was selected by {method}."
    rules = selector.constraints(
        getattr(selector, "feature_names_in_", None), selector.n_features_in_
    )
    if len(rules.included):
        yield f"Of these, {len(rules.columns_of(rules.included)):,} had been fixed in advance."
    yield from _design(results.model)
    if results.samples.covariates is not None:
        yield f"The selection allowed for {listed(results.samples.covariates.columns, 20)}."
    if results.samples.sample_weight is not None:
        yield "Samples were weighted in fitting, and not in scoring."


def _design(model: PanelModel) -> Iterator[str]:
    settings = model.selector_.get_params()
    if is_mode(model.normalize, "panel"):
        yield "For the selection alone, counts were normalised by library size."
    if least := settings.get("limits__min_detection"):
        share = USUAL_DETECTION if least == "auto" else least
        spared = ", except the markers of a class that had no others" if least == "auto" else ""
        yield f"Features detected in under {share:.0%} of every class ranked last{spared}."
    if most := settings.get("limits__max_share"):
        yield f"Features that took over {100 * most:g}% of any class's counts ranked last."
    if settings.get("costs") is not None:
        yield "Each feature's gain was divided by its cost."
    if settings.get("hierarchy"):
        yield "The classes of every level of the labels were contrasted."
    if weight := settings.get("variation"):
        yield f"Reconstructing the principal components had a weight of {weight:g}."
    if markers := settings.get("min_markers"):
        yield f"Each class was given {counted(markers, 'positive marker')}, where possible."


def _predictor(results: "Study") -> Iterator[str]:
    model = results.model
    if model.predictor_ is None:
        return
    inputs = "the panel and the covariates" if model.use_covariates else "the panel"
    yield f"The predictor, from {inputs}, was {model.predictor_.description}"
    if model.beats_chance_ is not None:
        yield "Its scores were rescaled to fit inner folds that repeated the selection."
    yield from missing_values(
        model, results.panel["feature"][results.panel["measured"] < 1].tolist()
    )
    yield prevalence_note(model)
    yield threshold_note(model)


def missing_values(model: PanelModel, with_gaps: list[str]) -> Iterator[str]:
    if with_gaps:
        yield (
            f"Values were missing in {len(with_gaps):,} of the panel's features, and were replaced "
            f"by {gap_fills(model, with_gaps)}."
        )
    else:
        yield "The panel had no missing values."


def _testing(results: "Study") -> Iterator[str]:
    verdict = results.judgement
    subjects = ", with all samples of a subject on one side" if results.samples.n_subjects() else ""
    yield (
        f"The {metric_name(verdict.headline['metric'])} was estimated by {splitting(results)}"
        f"{subjects}. Preprocessing, selection and fitting were repeated on each training part."
    )
    rivals = [rival_name(name) for name in verdict.comparisons["rival"] if name != COVARIATES]
    if rivals:
        yield f"The panel was compared on the same splits with: {'; '.join(rivals)}."
    if verdict.gain is not None:
        yield "The covariates were scored alone and together with the panel in the same way."


def splitting(results: "Study") -> str:
    folds = results.evaluation.held_out
    if results.cohorts is not None:
        return f"leaving out each of {len(folds)} cohorts in turn"
    if results.evaluation.sampling.in_time:
        return f"predicting {counted(len(folds), 'later stretch', 'later stretches')} of time"
    times = np.bincount(np.concatenate([fold.test for fold in folds]))
    if np.ptp(times[times > 0]) or len(folds) < 2 * times.max():
        return f"{counted(len(folds), 'split')} into training and held-out samples"
    repeats = {1: "", 2: ", done twice"}.get(times.max(), f", done {times.max()} times")
    return f"{len(folds) // times.max()}-fold cross-validation{repeats}"


def _intervals(evaluation: Evaluation) -> str:
    folds = "the folds' scatter (Nadeau and Bengio, 2003)"
    by_folds = evaluation.sampling.in_time or not evaluation.headline["metric"].startswith(SHARES)
    factor = evaluation.sampling.inflation
    widened = f", with the variance multiplied by {factor:.2g} because folds share training samples"
    further = (
        1 if evaluation.headline["metric"].startswith(SHARES) else evaluation.sampling.widening
    )
    return (
        "95% intervals of scores and of paired differences rest on a jackknife over subjects"
        + (widened if len(evaluation.held_out) > 1 else "")
        + (f", or on {folds} where that is wider." if by_folds else ".")
        + (f" For so few samples they were widened {further:.2g} times." if further > 1 else "")
    )


def _stability(results: "Study") -> Iterator[str]:
    if (stability := results.stability) is not None:
        yield (
            f"Stability was measured on {stability.n_resamples} random subsamples of "
            f"{stability.sample_fraction:.0%}, by the index of Nogueira, Sechidis and Brown (2018)."
        )
