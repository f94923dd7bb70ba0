"""A paragraph for a paper's Methods, true to one run."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from featsieve.evaluation.comparison import COVARIATES
from featsieve.evaluation.findings import Findings
from featsieve.evaluation.intervals import SHARES, widening
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.validation import ValidationFindings
from featsieve.evaluation.verdict import metric_name, rival_name
from featsieve.messages import counted, listed
from featsieve.model.disclosure import gap_fills, prevalence_note, threshold_note
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.normalisation import normalisation_note, reads_own_assay
from featsieve.selectors.expression_limits import USUAL_DETECTION
from featsieve.tasks.measures import inflation
from featsieve.tasks.scores import format_amount

ENCODER = "the Sparse Centroid-Encoder of Ghosh and Kirby"
NETWORK = "a network with a sparse first layer, after Zheng and Washizawa"
RECENTRED = (
    "Without regard to the target, each feature was first moved to its training mean, and all "
    "were stretched by one factor."
)
SEARCHES = {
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


def study_methods(findings: Findings) -> str:
    model, evaluation = findings.model, findings.evaluation
    sentences = [
        f"{_samples(findings.composition, findings.n_subjects)} with "
        f"{counted(model.n_features_in_, 'feature')} were analysed with {_software()}.",
        *_normalisation(model),
        *_selection(findings),
        *_predictor(findings),
        *_testing(findings),
        _intervals(evaluation, in_time=findings.in_time),
        *_stability(findings),
        "" if evaluation.headline["beats_chance"] else "The panel was not shown to beat chance.",
    ]
    return " ".join(filter(None, sentences))


def validation_methods(findings: ValidationFindings) -> str:
    model, trained = findings.model, findings.model.composition_
    metric = findings.evaluation.headline["metric"]
    kept = "features, coefficients and threshold" if threshold_note(model) else "features and fit"
    origin = f", trained on {_samples(trained, None)}," if trained else ""
    sentences = [
        f"A model of {counted(len(model.panel_names_), 'feature')}{origin} was tested with "
        f"{_software()} on {_samples(findings.composition, findings.n_subjects)}.",
        f"It also predicts from {listed(model.covariate_names_, 20)}."
        if model.covariate_names_
        else "",
        f"Its {kept} were not changed.",
        *_normalisation(model),
        RECENTRED if findings.recentred else "",
        *_gaps(model, findings.shift["feature"][findings.shift["measured"] < 1].tolist()),
        prevalence_note(model),
        threshold_note(model),
        f"The main score was the {metric_name(metric)}.",
        "Its 95% interval rests on a jackknife over subjects"
        + (", in Wilson's form." if metric.startswith(SHARES) else "."),
        *_refitted_rivals(findings),
    ]
    return " ".join(filter(None, sentences))


def _refitted_rivals(findings: ValidationFindings) -> Iterator[str]:
    if rivals := [rival_name(name) for name in findings.verdict.comparisons["rival"]]:
        yield (
            "It was compared with predictors that were cross-validated within the new samples, "
            f"on: {'; '.join(rivals)}."
        )


def figure_of(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else format_amount(value)


def _software() -> str:
    return f"featsieve {version('featsieve')}"


def _samples(composition: dict[str, float], n_subjects: int | None) -> str:
    samples = counted(int(composition["samples"]), "sample")
    subjects = f" of {counted(n_subjects, 'subject')}" if n_subjects else ""
    figures = [f"{name}: {figure_of(value)}" for name, value in composition.items()][1:]
    return samples + subjects + (f" ({listed(figures, 12)})" if figures else "")


def _normalisation(model: PanelModel) -> Iterator[str]:
    if model.normalize is not None:
        yield normalisation_note(model.normalize).replace(" are ", " were ", 1) + "."


def _selection(findings: Findings) -> Iterator[str]:
    selector = findings.model.selector_
    name, size = selector.method_name(), counted(len(findings.panel), "feature")
    method = SEARCHES.get(getattr(selector, "search_", "")) or SELECTORS.get(name, name)
    chosen = ", a size chosen from the data," if selector.requested_size() is None else ""
    yield f"A panel of {size}{chosen} was selected by {method}."
    rules = selector.constraints(
        getattr(selector, "feature_names_in_", None), selector.n_features_in_
    )
    if len(rules.included):
        yield f"Of these, {len(rules.columns_of(rules.included)):,} had been fixed in advance."
    yield from _design(findings.model)
    if findings.covariates:
        yield f"The selection allowed for {listed(findings.covariates, 20)}."
    if findings.weighted:
        yield "Samples were weighted in fitting, and not in scoring."


def _design(model: PanelModel) -> Iterator[str]:
    settings = model.selector_.get_params()
    if reads_own_assay(model.normalize):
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


def _predictor(findings: Findings) -> Iterator[str]:
    model, steps = findings.model, findings.model.standardisation_
    if model.predictor_ is None:
        return
    inputs = "the panel and the covariates" if model.use_covariates else "the panel"
    if steps is None:
        yield f"The predictor was a {type(model.estimator).__name__} on {inputs}, standardised."
    else:
        ridge = f"ridge-penalised {findings.target.words.model} regression"
        kind = "network with one hidden layer" if model.coefficients_ is None else ridge
        logged = int(steps["log_floor"].notna().sum())
        logs = f" ({logged:,} of them on a log scale)" if logged else ""
        yield (
            f"The predictor was a {kind} on {inputs}, whose values were standardised{logs} and "
            f"clipped at {steps['limit'].iloc[0]:g} standard deviations."
        )
        if model.beats_chance_ is not None:
            yield "Its scores were rescaled to fit inner folds that repeated the selection."
    yield from _gaps(model, findings.panel["feature"][findings.panel["measured"] < 1].tolist())
    yield prevalence_note(model)
    yield threshold_note(model)


def _gaps(model: PanelModel, with_gaps: list[str]) -> Iterator[str]:
    if with_gaps:
        yield (
            f"Values were missing in {len(with_gaps):,} of the panel's features, and were replaced "
            f"by {gap_fills(model, with_gaps)}."
        )
    else:
        yield "The panel had no missing values."


def _testing(findings: Findings) -> Iterator[str]:
    verdict = findings.verdict
    subjects = ", with all samples of a subject on one side" if findings.n_subjects else ""
    yield (
        f"The {metric_name(verdict.headline['metric'])} was estimated by {splitting(findings)}"
        f"{subjects}. Preprocessing, selection and fitting were repeated on each training part."
    )
    if findings.model.selector_.requested_size() is None and not verdict.headline["auto_k"]:
        yield "The panel's size was held at that chosen on all samples."
    rivals = [rival_name(name) for name in verdict.comparisons["rival"] if name != COVARIATES]
    if rivals:
        yield f"The panel was compared on the same splits with: {'; '.join(rivals)}."
    if verdict.gain is not None:
        yield "The covariates were scored alone and together with the panel in the same way."


def splitting(findings: Findings) -> str:
    folds = findings.evaluation.held_out
    if findings.cohorts is not None:
        return f"leaving out each of {len(folds)} cohorts in turn"
    if findings.in_time:
        return f"predicting {counted(len(folds), 'later stretch', 'later stretches')} of time"
    times = np.bincount(np.concatenate([fold.test for fold in folds]))
    if np.ptp(times[times > 0]) or len(folds) < 2 * times.max():
        return f"{counted(len(folds), 'split')} into training and held-out samples"
    repeats = {1: "", 2: ", done twice"}.get(times.max(), f", done {times.max()} times")
    return f"{len(folds) // times.max()}-fold cross-validation{repeats}"


def _intervals(evaluation: Evaluation, *, in_time: bool) -> str:
    folds = "the folds' scatter (Nadeau and Bengio, 2003)"
    by_folds = in_time or not evaluation.headline["metric"].startswith(SHARES)
    factor = inflation(np.concatenate([fold.test for fold in evaluation.held_out]))
    widened = f", with the variance multiplied by {factor:.2g} because folds share training samples"
    further = widening(evaluation.headline["metric"], factor)
    return (
        "95% intervals of scores and of paired differences rest on a jackknife over subjects"
        + (widened if len(evaluation.held_out) > 1 else "")
        + (f", or on {folds} where that is wider." if by_folds else ".")
        + (f" For so few samples they were widened {further:.2g} times." if further > 1 else "")
    )


def _stability(findings: Findings) -> Iterator[str]:
    if (stability := findings.stability) is not None:
        yield (
            f"Stability was measured on {stability.n_resamples} random subsamples of "
            f"{stability.sample_fraction:.0%}, by the index of Nogueira, Sechidis and Brown (2018)."
        )
