"""A paragraph for a paper's Methods. Each sentence comes from the record of one run."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from featsieve.evaluation.predictions import COVARIATES
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import metric_name, rival_name
from featsieve.messages import counted, listed
from featsieve.model.disclosure import imputation_note, prevalence_note, threshold_note
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.trees import Trees
from featsieve.preprocessing.depth import is_mode, normalisation_note
from featsieve.selectors.expression_limits import USUAL_DETECTION
from featsieve.selectors.sieve import Sieve
from featsieve.tasks.intervals import SHARES
from featsieve.tasks.pairs import has_matched_sets
from featsieve.tasks.scores import format_number
from featsieve.tasks.survival import Survival

if TYPE_CHECKING:
    from featsieve.study.results import Results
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
KINDS = {
    "count": "sequencing counts",
    "intensity": "intensities, in which 0 is a missing value",
    "ct": "Ct values",
    "number": "plain numbers",
    "category": "categories",
}


def study_methods(study: "Study") -> str:
    model, evaluation = study.model, study.evaluation
    sentences = [
        f"{samples_in_words(study.composition, study.samples.n_subjects())} with "
        f"{counted(int((model.kinds_ != 'unused').sum()), 'feature')} were analysed with "
        f"{software()}.",
        *_kinds(model),
        *preprocessing(model),
        *_selection(study),
        *_predictor(study),
        *testing(study),
        *_rivals(study),
        *measures(evaluation),
        _intervals(study),
        *_stability(study),
        "" if evaluation.beats_chance else "The panel was not shown to beat chance.",
    ]
    return " ".join(filter(None, sentences))


def figure_of(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else format_number(value)


def software() -> str:
    return f"featsieve {version('featsieve')}"


def samples_in_words(composition: dict[str, float], n_subjects: int | None) -> str:
    samples = counted(int(composition["samples"]), "sample")
    subjects = f" of {counted(n_subjects, 'subject')}" if n_subjects else ""
    figures = [f"{name}: {figure_of(value)}" for name, value in composition.items()][1:]
    return samples + subjects + (f" ({listed(figures, 12)})" if figures else "")


def _kinds(model: PanelModel) -> Iterator[str]:
    counts = {words: np.count_nonzero(model.kinds_ == kind) for kind, words in KINDS.items()}
    if np.isin(model.kinds_, ["number", "unused"], invert=True).any():
        kinds = "; ".join(f"{words} ({count:,})" for words, count in counts.items() if count)
        yield f"The features were treated as {kinds}."


def preprocessing(model: PanelModel) -> Iterator[str]:
    if note := normalisation_note(model.normalize, model.kinds_):
        yield note.replace(" are ", " were ") + "."
    if model.harmonize:
        yield "Each feature was standardised within each cohort, without regard to the target."


def has_automatic_size(results: "Results") -> bool:
    """A selector that gives one panel and no ranking does not say how it came by its size."""
    is_open = results.evaluation.headline["auto_k"]
    return bool(is_open and results.model.selector_.ranks_every_feature())


def _selection(study: "Study") -> Iterator[str]:
    selector, samples = study.model.selector_, study.samples
    name, size = selector.method_name(), counted(len(study.panel), "feature")
    method = SEARCHES.get(getattr(selector, "search_", "")) or SELECTORS.get(name, name)
    chosen = ", a size chosen from the data," if has_automatic_size(study) else ""
    aim = "" if samples.target.supervised else f" {samples.target.words.aim},"
    yield f"A panel of {size}{chosen} was selected{aim} by {method}."
    may_screen = samples.target.supervised and isinstance(selector, Sieve)
    if may_screen and selector._search_name(selector.hierarchy) != "linear":
        yield (
            "A screen for curved effects and interactions came first, with a threshold that allows "
            f"for the number of tests, and found {len(selector.terms_) or 'none'}."
        )
        yield from selector.notes_
    rules = selector.constraints(
        getattr(selector, "feature_names_in_", None), selector.n_features_in_
    )
    if len(rules.included):
        yield f"Of the panel, {len(rules.columns_of(rules.included)):,} had been fixed in advance."
    if len(rules.non_candidates):
        yield f"It was chosen among {counted(len(rules.free_columns()), 'listed candidate')}."
    yield from _design(study.model)
    if samples.covariates is not None:
        yield f"The selection allowed for {listed(samples.covariates.columns, 20)}."
    if isinstance(selector, Sieve) and has_matched_sets(samples.target, samples.subjects()):
        yield "Subjects had both classes, and the search favoured differences within them."
    if samples.sample_weight is not None:
        yield "Samples were weighted in fitting, and not in scoring."


def _design(model: PanelModel) -> Iterator[str]:
    settings = model.selector_.get_params()
    if is_mode(model.normalize, "panel") and "count" in model.kinds_:
        yield "For the selection alone, counts were normalised by library size."
    if least := settings.get("limits__min_detection"):
        share = USUAL_DETECTION if least == "auto" else least
        spared = ", except the markers of a class that had no others" if least == "auto" else ""
        yield f"Features detected in under {share:.0%} of every class ranked last{spared}."
    if most := settings.get("limits__max_share"):
        yield f"Features that took over {100 * most:g}% of any class's total ranked last."
    if settings.get("costs") is not None:
        yield "Each feature's gain was divided by its cost."
    if settings.get("hierarchy"):
        yield "The classes of every level of the labels were contrasted."
    if weight := settings.get("variation"):
        yield f"Reconstructing the principal components had a weight of {weight:g}."
    if markers := settings.get("min_markers"):
        yield (
            f"Where possible, each class was given {counted(markers, 'marker')}: clearly higher in "
            "it than in any other and, for counts, at least twice as high."
        )


def _predictor(study: "Study") -> Iterator[str]:
    model, panel, covariates = study.model, study.panel, study.samples.covariates
    if model.predictor_ is None:
        return
    inputs = "the panel and the covariates" if model.use_covariates else "the panel"
    yield f"The predictor, from {inputs}, was {model.predictor_.description}"
    if model.predictor_.held_out:
        yield "It was calibrated, and any tuning was on inner folds that repeated the selection."
    incomplete = panel["feature"][panel["measured"] < 1].tolist()
    if model.use_covariates and covariates is not None:
        incomplete += covariates.columns[covariates.isna().any()].astype(str).tolist()
    yield from missing_values(model, incomplete)
    yield from calling(model)


def calling(model: PanelModel) -> Iterator[str]:
    yield from filter(None, [prevalence_note(model), threshold_note(model)])


def missing_values(model: PanelModel, features: list[str]) -> Iterator[str]:
    if not features:
        yield "The panel had no missing values."
        return
    fitted = model.predictor_.model
    takes_them = isinstance(fitted, Trees) or getattr(fitted, "is_raw", False)
    fate = "left so" if takes_them else f"replaced by {imputation_note(model, features)}"
    yield f"Values were missing in {len(features):,} of the predictor's inputs, and were {fate}."


def testing(study: "Study") -> Iterator[str]:
    """What the audit merely suspected is stated as a precaution, and never as a fact."""
    headline, subjects = study.evaluation.headline, study.samples.n_subjects()
    sides = ", with all samples of a subject on one side" if subjects else ""
    yield f"The {metric_name(headline['metric'])} was estimated by {_splitting(study)}{sides}."
    if _n_sets(study) < (subjects or study.samples.size):
        yield "As a precaution, samples that looked related were kept on one side."
    size = ", with its choice of size," if has_automatic_size(study) else ""
    yield f"Preprocessing, selection{size} and fitting were repeated on each training part."


def _splitting(study: "Study") -> str:
    folds = study.evaluation.held_out
    if study.cohorts is not None:
        return f"leaving out each of {len(folds)} cohorts in turn"
    if study.evaluation.sampling.in_time:
        stretches = counted(len(folds), "later stretch", "later stretches")
        if study.samples.times is None:
            return f"predicting {stretches} of the samples, in case they are a series"
        return f"predicting {stretches} of time"
    times = np.bincount(np.concatenate([fold.test for fold in folds]))
    if (tested := np.count_nonzero(times)) < study.samples.size or np.ptp(times):
        return f"holding out {tested:,} of the samples, in {counted(len(folds), 'split')}"
    repeats = {1: "", 2: ", done twice"}.get(times.max(), f", done {times.max()} times")
    return f"{len(folds) // times.max()}-fold cross-validation{repeats}"


def _n_sets(study: "Study") -> int:
    return len(np.unique(study.evaluation.sampling.subjects))


def _rivals(study: "Study") -> Iterator[str]:
    names = study.judgement.comparisons["rival"]
    if rivals := [rival_name(name) for name in names if name != COVARIATES]:
        yield f"The panel was compared on the same splits with: {'; '.join(rivals)}."
    if study.judgement.gain is not None:
        yield "The covariates were scored alone and together with the panel in the same way."


def measures(evaluation: Evaluation) -> Iterator[str]:
    """What a score is where its name does not say, and how survival's were estimated."""
    truth, metric = evaluation.truth, evaluation.headline["metric"]
    if (evaluation.task, metric) in (("multilabel", "roc_auc"), ("unsupervised", "r2")):
        yield truth.words.score
    if not isinstance(truth, Survival):
        return
    if not evaluation.is_frozen:
        yield "Held-out samples were put in risk groups by the model of their own fold."
    yield (
        f"Risks were checked at time {truth.at_time:g}, with inverse probability of censoring "
        "weights. Hazard ratios are from Cox regressions with Efron's rule for ties, and "
        "proportional hazards were tested after Grambsch and Therneau."
    )
    yield (
        "Event-free shares are Kaplan-Meier estimates."
        if truth.competing is None
        else "All other causes were one competing event, with a hazard of its own. Hazards and "
        "concordance are cause-specific, and cumulative incidence is the Aalen-Johansen estimate."
    )


def _intervals(study: "Study") -> str:
    sampling, headline = study.evaluation.sampling, study.evaluation.headline
    text = "95% intervals of scores and of paired differences rest on "
    folds = "the folds' scatter (Nadeau and Bengio, 2003)"
    if headline["metric"] not in sampling.tested.chance():  # a scorer tells nothing of each row
        return f"{text}{folds}."
    units = {study.samples.n_subjects(): "subjects", study.samples.size: "samples"}
    text += f"a jackknife over {units.get(_n_sets(study), 'sets of related samples')}"
    is_share, factor = headline["metric"].startswith(SHARES), f"{sampling.inflation:.2g}"
    if len(study.evaluation.held_out) == 1:
        return text + "."
    if is_share and sampling.inflation_at(*headline[["low", "chance"]]) < sampling.inflation:
        factor = f"up to {factor}"
    text += f", with the variance multiplied by {factor} because folds share training samples"
    text += f", or on {folds} where that is wider." if sampling.in_time or not is_share else "."
    if not is_share and sampling.widening > 1:
        text += f" For so few samples they were widened {sampling.widening:.2g} times."
    return text


def _stability(study: "Study") -> Iterator[str]:
    if (stability := study.stability) is not None:
        yield (
            f"Stability was measured on {stability.n_resamples} random subsamples of "
            f"{stability.sample_fraction:.0%}, without tuning the selector again, by the index of "
            "Nogueira, Sechidis and Brown (2018)."
        )
