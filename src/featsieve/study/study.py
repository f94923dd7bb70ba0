"""A whole study in one call: the panel, the evidence for it, and a model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from featsieve.cells.cell_typing import CellTyping
from featsieve.data.dataset import Dataset
from featsieve.evaluation.contenders import resized
from featsieve.evaluation.evaluate import evaluation_of
from featsieve.evaluation.verdict import Verdict
from featsieve.messages import counted, listed, parameter
from featsieve.model.disclosure import coefficient_table
from featsieve.model.example import Example
from featsieve.model.storage.records import NotSavableError
from featsieve.model.storage.saved import save
from featsieve.preprocessing.depth import Normalize
from featsieve.preprocessing.kinds import Kinds
from featsieve.report.methods import study_methods
from featsieve.report.tables import flattened, lists_as_text
from featsieve.selectors.arguments import Seed
from featsieve.selectors.stability import StabilitySelector
from featsieve.study import outputs
from featsieve.study.notes import tell
from featsieve.study.outputs import Sources
from featsieve.study.portrait import Portrait, panel_table
from featsieve.study.repeat import code_of_study
from featsieve.study.results import Results
from featsieve.study.selection import chosen_panel, ranking, set_up
from featsieve.study.stability import stability_of
from featsieve.study.validation import Validation, validate
from featsieve.tasks.calls import Prevalence

IMPLIED = ("data", "n_features_to_select")  # in the code that repeats a study


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Results):
    """What `run_study` found. In Jupyter it shows its report.

    Attributes
    ----------
    panel : DataFrame
        The panel, best first, as `describe_panel` gives it, with each feature's `stability`.
    ranking : DataFrame
        Every feature's rank and score, and its own `effect`, `p` and Benjamini-Hochberg `q`, which
        allow for subjects, covariates and cohorts. Both tables end with its `alias` and `assay`, if
        the data has second names or several assays.
    columns : DataFrame
        The `kind` that each column was taken for, and why. `kinds` overrules it.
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

    panel: pd.DataFrame
    ranking: pd.DataFrame
    columns: pd.DataFrame
    stability: StabilitySelector | None
    portrait: Portrait
    typing: CellTyping | None
    code: str
    seed: int

    @property
    def coefficients(self) -> pd.DataFrame | None:
        return coefficient_table(self.model)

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
        return study_methods(self)

    @property
    def sizes(self) -> pd.DataFrame:
        """Each size that was tried, with its score and the features that it `adds` to the last."""
        selector, rows = self.model.selector_, self.judgement.tried
        if not selector.ranks_every_feature():
            whole = pd.Series([self.panel["feature"].tolist()], rows.index)
            return rows.assign(k=len(self.panel), adds=whole)
        rows = rows[~rows["auto_k"]].sort_values("k")
        names = selector.panel_names(rows["k"].max())
        ends = selector.panel_widths()[rows["k"] - 1]
        return rows.assign(adds=[part.tolist() for part in np.split(names, ends[:-1])])

    def validate(self, data: Any, y: Any = None, **options: Any) -> Validation:
        """Score the model, as it is, on a new cohort. The options are those of `validate`."""
        return validate(self.model, data, y, **options)

    def write(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the report, its tables and the model: all of them, or none.

        Earlier results are replaced only with `force`, and the study's own inputs never. A model
        with a scikit-learn `estimator` cannot be saved, and is left out with a warning.
        """
        outputs.check_folder(Path(folder), force=force, inputs=self.sources.paths)
        decoder = getattr(self.model.predictor_, "decoder", None)
        warning = "" if self.evaluation.beats_chance else self.judgement.conclusion
        tables = {
            outputs.PANEL_FILE: flattened(self.panel, warning).round(4),
            outputs.RANKING_FILE: self.ranking,
            outputs.COLUMNS_FILE: self.columns,
            outputs.COEFFICIENTS_FILE: self.coefficients,
            outputs.BASELINE_FILE: None if decoder is None else decoder.baseline_table(),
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
        from featsieve.report.page import render_study  # matplotlib takes a while to import

        return render_study(self)

    def __repr__(self) -> str:
        features = self.panel["feature"]
        title = f"A panel of {counted(len(features), 'feature')}: {listed(features, 20)}."
        return "\n".join([title, *self.judgement.paragraphs()])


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
    at_time: float | None = None,
    event: int | None = None,
    scoring: Any = None,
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
    harmonize: bool = False,
    folds: int | None = None,
    kinds: Kinds = None,
    normalize: Normalize = "auto",
    min_detection: float | Literal["auto"] | None = "auto",
    max_share: float | None = None,
    resamples: int | None = None,
    n_jobs: int | None = -1,
    random_state: Seed = 0,
    verbose: bool = False,
) -> Study:
    """Choose a panel, test that way of choosing on held-out samples, and fit a model.

    Parameters
    ----------
    data : Dataset, AnnData, or array, sparse matrix or data frame of shape (n_samples, n_features)
        A data frame's index names the samples.
    y : array of shape (n_samples,) or (n_samples, n_outputs), optional
        By default the labels of the `Dataset`. For an AnnData, the name of a column of `obs`.
    n_features_to_select : int or "auto", optional
        By default the selector's own size, which for a named method is automatic.
    selector : selector or str, default="sieve"
        Any selector, or one of "sieve", "anova", "lasso", "sce", "sce-cv", "l21-2" and "l21".
    estimator : {"linear", "trees", "network"} or scikit-learn estimator, optional
        The predictor, of the scores and of the model alike. As for `PanelModel`.
    positive, prevalence, sensitivity, specificity : optional
        The class of the cases, their share where the model will be used, and a rate that sets the
        threshold. As for `PanelModel`.
    at_time, event : optional
        For survival, the horizon of the predicted risk, and the event of interest among competing
        ones. As for `PanelModel`.
    scoring : str or scorer, optional
        The score that heads the report, as for `evaluate`. The task's own are given beside it.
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
    harmonize : bool, default=False
        Standardise each feature within each cohort, as for `PanelModel`.
    kinds : dict, optional
        What columns are, by name or pattern, as for `PanelModel`. `Study.columns` has the guesses.
    folds : int, optional
        By default 5, or fewer for small classes or few groups. From 5,000 samples up, only as many
        of the five are run as the score's precision needs, with baselines of one size.
    normalize : "auto", "library", "panel", sequence of str, dict or None, default="auto"
        As for `PanelModel`. "auto" normalises each assay whose values behave as counts, and is
        "panel" for single cells.
    min_detection, max_share : float, optional
        Limits on a sieve's genes, as for `ExpressionLimits`. "auto" applies to single cells alone.
    resamples : int, optional
        How many subsamples measure the panel's stability; 0 for none. By default 24, or 8 from
        5,000 samples up.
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
    settings = locals().copy()
    if resamples is not None and (resamples < 0 or resamples == 1):
        raise ValueError(f"{parameter('resamples')} takes 2 or more, or 0 for none.")
    for name in ("scoring", "resamples", "n_jobs", "verbose"):
        del settings[name]
    setup = set_up(**settings)
    training = setup.training_set()
    fitted = chosen_panel(setup, training, n_jobs=n_jobs, verbose=verbose)
    tell(f"The panel, which is now being tested: {listed(fitted.panel_names(), 20)}.")

    model = setup.model.learn(training, fitted)
    runs: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    evaluation = evaluation_of(
        setup, cv=folds, scoring=scoring, own_scores_too=True, chosen=fitted, **runs
    )
    model.ready_to_serve(training, evaluation.score_of_model, setup.data.layout)
    stability = stability_of(fitted, training, resamples, **runs)
    typing = CellTyping.of_study(setup, training, fitted, evaluation)
    judgement = Verdict(
        evaluation,
        stability and stability.stability_,
        typing.alerts() if typing else (),
        [
            *getattr(fitted, "unmet_", ()),
            *getattr(fitted, "notes_", ()),
            *(typing.caveats() if typing else ()),
        ],
    )

    as_asked = resized(selector, setup.samples.task, n_features_to_select)
    arguments = {"y": y if isinstance(data, Dataset) else None, "selector": as_asked}
    arguments |= {name: settings[name] for name in settings if name not in (*arguments, *IMPLIED)}
    arguments |= {"scoring": scoring, "resamples": resamples, "random_state": setup.seed}
    return Study(
        model=model,
        evaluation=evaluation,
        judgement=judgement,
        samples=setup.given,
        sample_ids=setup.data.sample_ids,
        y=setup.data.y if setup.samples.target.supervised else None,
        notes=setup.notes,
        sources=Sources.of(setup.data, as_asked.get_params()),
        panel=panel_table(setup, training, fitted, stability, typing),
        ranking=ranking(setup, fitted, training),
        columns=setup.audit.columns_table(setup.data.feature_names, setup.data.assays),
        stability=stability,
        portrait=Portrait.of(training, fitted, evaluation.held_out[0]),
        typing=typing,
        example=Example.of(model, setup.table, setup.data.feature_names, setup.samples),
        code=code_of_study(setup.data, run_study, arguments),
        seed=setup.seed,
    )
