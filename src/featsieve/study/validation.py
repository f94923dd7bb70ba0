"""A saved model, as it is, on a new cohort whose targets are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from featsieve.checks.alignment import refuse_misaligned
from featsieve.evaluation.validation import ValidationFindings
from featsieve.messages import counted
from featsieve.model.panel_model import PanelModel
from featsieve.report.methods import validation_methods
from featsieve.study import outputs
from featsieve.study.datasets import as_dataset, file_names, sources_of
from featsieve.study.evaluation import evaluate_inputs, inputs_for_model
from featsieve.study.plan import Plan
from featsieve.study.results import Results
from featsieve.study.saved_model import scale_checked


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Results):
    """What `validate` found. In Jupyter it shows its report.

    Attributes
    ----------
    scores, measures, comparisons, predictions, methods, verdict, evaluation, notes, model
        As for a `Study`, but of the frozen model at its frozen threshold, on the new samples.
    shift : DataFrame
        Each feature's mean and standard deviation in the training cohort and in this one, the
        `shift` in training standard deviations, and the share of samples that it was `measured` in.
    """

    findings: ValidationFindings

    @property
    def shift(self) -> pd.DataFrame:
        return self.findings.shift

    @property
    def methods(self) -> str:
        return validation_methods(self.findings)

    def write(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the report and its tables: all of them, or none. Only `force` replaces any."""
        outputs.check_validation_folder(Path(folder), force=force, inputs=self.sources)
        with self._written(
            Path(folder), outputs.VALIDATION_FILES, {outputs.SHIFT_FILE: self.shift}
        ):
            pass

    def _render(self) -> str:
        from featsieve.report.page import render_validation  # matplotlib takes a while to import

        return render_validation(self.findings, notes=self.notes, files=self.files)

    def __repr__(self) -> str:
        title = f"A validation on {counted(len(self.sample_ids), 'sample')}."
        return "\n".join([title, *self.findings.verdict.paragraphs()])


def validate(
    model: PanelModel,
    data: Any,
    y: Any = None,
    *,
    baselines: Sequence[str] | None = None,
    any_scale: bool = False,
    recentre: bool = False,
    n_jobs: int | None = -1,
    random_state: int = 0,
    **settings: Any,
) -> Validation:
    """Score a fitted model, as it is, on samples that it has not seen.

    Parameters
    ----------
    model : PanelModel
    data, y
        As for `run_study`. Only the model's own columns are needed, and its covariates if it
        predicts from them.
    baselines : sequence of str, optional
        Those of `evaluate` to compare with. They are cross-validated within the new cohort.
    any_scale : bool, default=False
        Go on although the values seem to be on another scale than the model was trained on.
    recentre : bool, default=False
        First move each feature to its training mean, as `PanelModel.recentred` does.
    n_jobs, random_state
        For the baselines.
    **settings
        `groups`, `group_pattern`, `independent`, `covariates` and the like, as for `run_study`.

    Returns
    -------
    Validation
    """
    model.check_can_predict()
    plan = Plan(**settings)
    refuse_misaligned(X=data, y=y, groups=plan.groups, covariates=plan.covariates)
    dataset = as_dataset(data, y)
    inputs = inputs_for_model(dataset, plan, model)
    X, names, cohort = inputs.data.X, inputs.data.feature_names, inputs.cohort
    checked = scale_checked(model, inputs.data, any_scale=any_scale, recentre=recentre)
    evaluation = evaluate_inputs(
        {"model": checked},
        inputs,
        plan,
        baselines=baselines,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    evaluation.caveats += inputs.found
    if problem := checked.scale_problem(X, names):
        evaluation.caveats.append(problem)
    if recentre:
        evaluation.caveats.append(
            "The cohort was first re-centred, so this does not test the model on single samples."
        )
    findings = ValidationFindings(
        model,
        evaluation,
        model.shift_table(X, names),
        cohort.target.composition(evaluation.forecasts.target_names),
        cohort.n_subjects(),
        recentre,
    )
    return Validation(
        findings,
        dataset.sample_ids,
        inputs.y,
        inputs.notes,
        file_names(dataset),
        sources_of(dataset),
    )
