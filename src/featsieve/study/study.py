"""A whole study in one call: the panel, the evidence for it, and a model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from featsieve.cells.cell_typing import CellTyping
from featsieve.checks.alignment import refuse_misaligned
from featsieve.data.conversion import as_table
from featsieve.data.dataset import Dataset
from featsieve.evaluation.findings import Findings
from featsieve.messages import counted, listed
from featsieve.model.disclosure import coefficient_table
from featsieve.model.panel_model import PanelModel
from featsieve.model.storage.forms import NotSavableError
from featsieve.model.storage.saved import save
from featsieve.preprocessing.normalisation import Normalize
from featsieve.report.methods import study_methods
from featsieve.report.tables import flattened, lists_as_text
from featsieve.selectors.arguments import Seed, seed_from
from featsieve.selectors.selector import RankingSelector
from featsieve.study import outputs
from featsieve.study.datasets import as_dataset, file_names, sources_of
from featsieve.study.inputs import Inputs, column_names
from featsieve.study.methods import declared_task, selector_for, set_up, suited_to
from featsieve.study.notes import tell
from featsieve.study.plan import RESAMPLES, Plan, check_resamples
from featsieve.study.repeat import code_of_study
from featsieve.study.results import Results
from featsieve.study.selection import ranking, tell_choices
from featsieve.study.validation import Validation, validate
from featsieve.tasks.classification import Prevalence


@dataclass(frozen=True, eq=False, repr=False)
class Study(Results):
    """What `run_study` found. In Jupyter it shows its report.

    Attributes
    ----------
    panel : DataFrame
        The panel, best first, as `describe_panel` gives it, with each feature's `stability`.
    ranking : DataFrame
        Every feature's rank and score. Both tables end with its `alias` and `assay`, if the data
        has second names or several assays.
    scores : DataFrame
        Held-out scores with 95% intervals, for each panel size and baseline.
    comparisons, measures : DataFrame
        The paired differences from the baselines, and measures such as the sensitivity, as an
        `Evaluation` has them.
    cohorts : DataFrame or None
        With `cohort`, each held-out cohort's own scores.
    types, conditions : DataFrame or None
        For single cells, and for a sieve with limits, markers, a hierarchy or variation: each
        type's markers, held-out recall and confusions; and the held-out scores at coarser levels
        and with thinned counts. `panel` then gives each gene's expression and detection rate.
    neighbours_kept : float or None
        Likewise: the share of held-out samples' nearest neighbours that the panel finds.
    coefficients : DataFrame or None
        Of a linear predictor: each term's coefficient, its odds or hazard ratio, and how a raw
        value becomes that term.
    predictions : DataFrame
        By sample, what was observed, and what was predicted by a panel and a predictor that had
        not seen it. It is from the first fold that held the sample out, and blank if none did.
    model : PanelModel
        The normalisation, the panel, and a predictor fitted on all samples.
    verdict : str
        Whether the panel beats chance, and with what reservations.
    methods : str
        A paragraph for a paper, on what this run did.
    evaluation : Evaluation
        All that `evaluate` gives, such as each fold's scores and panel.
    notes : list of str
        What was read, left out, inferred and normalised.
    code : str
        Python code that repeats the study.
    """

    findings: Findings
    code: str
    seed: int
    feature_facts: pd.DataFrame
    typing: CellTyping | None

    @property
    def panel(self) -> pd.DataFrame:
        return self.findings.panel

    @property
    def ranking(self) -> pd.DataFrame:
        return ranking(self.model.selector_).join(self.feature_facts, on="feature")

    @property
    def coefficients(self) -> pd.DataFrame | None:
        return coefficient_table(self.model)

    @property
    def cohorts(self) -> pd.DataFrame | None:
        return self.findings.cohorts

    @property
    def types(self) -> pd.DataFrame | None:
        return None if self.typing is None else self.typing.types

    @property
    def conditions(self) -> pd.DataFrame | None:
        return None if self.typing is None else self.typing.scores

    @property
    def neighbours_kept(self) -> float | None:
        return None if self.typing is None else self.typing.neighbours_kept

    @property
    def methods(self) -> str:
        return study_methods(self.findings)

    def validate(self, data: Any, y: Any = None, **options: Any) -> Validation:
        """Score the model, as it is, on a new cohort. The options are those of `validate`."""
        return validate(self.model, data, y, **options)

    def write(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the report, its tables and the model: all of them, or none.

        Earlier results are replaced only with `force`, and the study's own inputs never. A model
        with a scikit-learn `estimator` cannot be saved, and is left out with a warning.
        """
        outputs.check_folder(Path(folder), force=force, inputs=self.sources)
        decoder = getattr(self.model.predictor_, "decoder", None)
        tables = {
            outputs.PANEL_FILE: flattened(self.panel).round(4),
            outputs.RANKING_FILE: self.ranking,
            outputs.COEFFICIENTS_FILE: self.coefficients,
            outputs.BASELINE_FILE: None if decoder is None else decoder.baseline_table(),
            outputs.COHORTS_FILE: self.cohorts,
            outputs.TYPES_FILE: None if self.types is None else lists_as_text(self.types).round(4),
            outputs.CONDITIONS_FILE: None if self.conditions is None else self.conditions.round(4),
        }
        with self._written(Path(folder), outputs.STUDY_FILES, tables) as scratch:
            self._save_model(scratch / outputs.MODEL_FILE)

    def _save_model(self, path: Path) -> None:
        try:
            save(self.model, path)
        except NotSavableError as error:
            warnings.warn(f"The study is written without its model. {error}", stacklevel=3)

    def _render(self) -> str:
        from featsieve.report.page import render_report  # matplotlib takes a while to import

        return render_report(
            self.findings,
            notes=self.notes,
            command=self.code,
            seed=self.seed,
            files=self.files,
            typing=self.typing,
        )

    def __repr__(self) -> str:
        features = self.panel["feature"]
        title = f"A panel of {counted(len(features), 'feature')}: {listed(features, 20)}."
        return "\n".join([title, *self.findings.verdict.paragraphs()])


def run_study(
    data: Any,
    y: Any = None,
    *,
    n_features_to_select: int | Literal["auto"] | None = None,
    selector: Any = "sieve",
    estimator: Any = None,
    positive: Any = None,
    prevalence: Prevalence | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    task: str | None = None,
    groups: Any = None,
    group_pattern: str | None = None,
    independent: bool = False,
    keep: Sequence[str] | None = None,
    covariates: Any = None,
    use_covariates: bool = False,
    sample_weight: Any = None,
    time: Any = None,
    cohort: Any = None,
    folds: int | None = None,
    normalize: Normalize | Literal["auto"] = "auto",
    min_detection: float | Literal["auto"] | None = "auto",
    max_share: float | None = None,
    resamples: int = RESAMPLES,
    n_jobs: int | None = -1,
    random_state: Seed = 0,
    verbose: bool = False,
) -> Study:
    """Choose a panel, test that way of choosing on held-out samples, and fit a model.

    Parameters
    ----------
    data : Dataset, or array, sparse matrix or data frame of shape (n_samples, n_features)
        A data frame's index names the samples.
    y : array of shape (n_samples,) or (n_samples, n_outputs), optional
        By default the labels of the `Dataset`.
    n_features_to_select : int or "auto", optional
        By default the selector's own size, which for a named method is automatic.
    selector : selector or str, default="sieve"
        Any selector, or one of "sieve", "anova", "lasso", "sce", "sce-cv", "l21-2" and "l21".
    estimator : {"linear", "network"} or scikit-learn estimator, optional
        The predictor, of the scores and of the model alike. As for `PanelModel`.
    positive, prevalence, sensitivity, specificity : optional
        The class of the cases, their share where the model will be used, and a rate that sets the
        threshold. As for `PanelModel`.
    task : str, optional
        As for `Sieve`. By default the selector's, or inferred from the labels.
    groups : str or array of shape (n_samples,), optional
        Each sample's subject. No split has one subject on both sides. Here and below, a string
        names a column of `data`, which is then not a feature.
    group_pattern : str, optional
        A regular expression whose first group captures the subject in `groups`, or in the ids.
    independent : bool, default=False
        Take the samples as they are. By default copies, replicates and subjects that the data show
        are kept in one fold, a series is predicted forwards, and the notes say so.
    keep : list of str, optional
        Features to use although they only recode the target. Any other such feature is refused.
    covariates : str, list of str, array or data frame, optional
        Influences such as batch and age. A feature counts only for what it adds to them.
    use_covariates : bool, default=False
        Let the model predict from the covariates as well as the panel.
    sample_weight : str or array of shape (n_samples,), optional
    time : str or array of shape (n_samples,), optional
        Times or dates. Scores are then of later samples than were trained on.
    cohort : str or array of shape (n_samples,), optional
        Each sample's site or study. Each is held out in turn, in place of random folds.
    folds : int, optional
        By default 5, or fewer for small classes or few groups.
    normalize : "auto", "library", "panel", sequence of str, dict or None, default="auto"
        As for `PanelModel`. "auto" normalises each assay whose values behave as counts, and is
        "panel" for single cells.
    min_detection, max_share : float, optional
        Limits on a sieve's genes, as for `ExpressionLimits`. "auto" applies to single cells alone.
    resamples : int, default=24
        How many subsamples measure the panel's stability; 0 for none.
    n_jobs : int, default=-1
        How many fits to run at once. The result does not depend on it.
    random_state : int, RandomState or Generator, default=0
    verbose : bool, default=False
        Show progress bars, on a terminal or in a notebook.

    Returns
    -------
    Study

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import run_study
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> study = run_study(X, y, n_features_to_select=3, folds=2, resamples=0, n_jobs=1)
    >>> len(study.panel), len(study.predictions)
    (3, 178)
    """
    check_resamples(resamples)
    refuse_misaligned(
        X=data,
        y=y,
        groups=groups,
        covariates=covariates,
        sample_weight=sample_weight,
        time=time,
        cohort=cohort,
    )
    dataset = as_dataset(data, y)
    seed = int(random_state) if isinstance(random_state, Integral) else seed_from(random_state)
    plan = Plan(
        task=task or declared_task(selector),
        groups=groups,
        group_pattern=group_pattern,
        independent=independent,
        keep=keep,
        covariates=column_names(covariates, dataset.X.shape[0]) or covariates,
        sample_weight=sample_weight,
        time=time,
        cohort=cohort,
        folds=folds,
        normalize=normalize,
        min_detection=min_detection,
        max_share=max_share,
        estimator=estimator,
        use_covariates=use_covariates,
        positive=positive,
        prevalence=prevalence,
        sensitivity=sensitivity,
        specificity=specificity,
    )
    inputs = Inputs.of(suited_to(selector, dataset), plan)
    selector = selector_for(inputs, selector, n_features_to_select)
    tell(*inputs.notes)

    ready = set_up(selector, inputs, n_jobs=n_jobs, seed=seed, verbose=verbose)
    model = PanelModel(ready, normalize=inputs.normalize, random_state=seed, **plan.predictor)
    X, names = inputs.data.X, inputs.data.feature_names
    findings = Findings.of(
        model,
        X,
        inputs.y,
        names,
        inputs.cv,
        resamples,
        n_jobs,
        keep=inputs.keep,
        cohort=inputs.sites,
        announce=_tell_panel,
        **inputs.known,
    )
    findings.evaluation.caveats += [*inputs.found, *getattr(model.selector_, "unmet_", ())]
    typing = None
    if inputs.design.describes_types(ready):
        typing = CellTyping.of_study(findings, as_table(X), names)
    if typing is not None:
        findings.evaluation.alerts += typing.alerts()
        findings = replace(findings, panel=findings.panel.join(typing.expression.by_gene()))
    model.layer_ = dataset.options.get("layer")
    _forget_how_they_ran(ready, model.selector_)

    arguments = {"y": y} if isinstance(data, Dataset) else {}
    arguments |= {"selector": selector, **vars(plan)}
    arguments |= {"resamples": resamples, "random_state": seed}
    code = code_of_study(dataset, run_study, arguments)
    sources = sources_of(dataset, selector.get_params())
    origin = dataset.sample_ids, inputs.y, inputs.notes, file_names(dataset), sources
    facts = inputs.data.feature_facts
    findings = replace(findings, panel=findings.panel.join(facts, on="feature"))
    return Study(findings, *origin, code, seed, facts, typing)


def _tell_panel(selector: RankingSelector) -> None:
    tell_choices(selector)
    tell(f"The panel, which is now being tested: {listed(selector.panel_names(), 20)}.")


def _forget_how_they_ran(*selectors: Any) -> None:
    """Workers and progress bars are no part of a result, and would be saved with it."""
    quiet = {"n_jobs": None, "verbose": False}
    for selector in selectors:
        settings = quiet.keys() & selector.get_params()
        selector.set_params(**{name: quiet[name] for name in settings})
