"""A saved model, as it is, on a new cohort whose targets are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from featsieve.evaluation.evaluate import evaluation_of
from featsieve.evaluation.verdict import Verdict
from featsieve.messages import counted, parameter
from featsieve.model.panel_model import PanelModel
from featsieve.report.validation_methods import validation_methods
from featsieve.study import outputs
from featsieve.study.outputs import Sources
from featsieve.study.results import Results
from featsieve.study.saved_model import frozen_setup

ABOUT_SAMPLES = ("groups", "group_pattern", "independent", "covariates", "time", "cohort", "event")
RECENTRED = "The cohort was first re-centred, so this does not test the model on single samples."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Results):
    """What `validate` found. In Jupyter it shows its report.

    Attributes
    ----------
    scores, measures, comparisons, predictions, cohorts, methods, verdict, evaluation, notes, model
        As for a `Study`, but of the frozen model at its frozen threshold, on the new samples.
    shift : DataFrame
        Each feature's mean and standard deviation in the training cohort and in this one, the
        `shift` in training standard deviations, and the share of samples that it was `measured` in.
    """

    shift: pd.DataFrame
    recentred: bool

    @property
    def methods(self) -> str:
        return validation_methods(self)

    def write(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the report and its tables: all of them, or none. Only `force` replaces any."""
        outputs.check_validation_folder(Path(folder), force=force, inputs=self.sources.paths)
        with self._written(
            Path(folder), outputs.VALIDATION_FILES, {outputs.SHIFT_FILE: self.shift}
        ):
            pass

    def _render(self) -> str:
        from featsieve.report.page import render_validation  # matplotlib takes a while to import

        return render_validation(self)

    def __repr__(self) -> str:
        title = f"A validation on {counted(len(self.sample_ids), 'sample')}."
        return "\n".join([title, *self.judgement.paragraphs()])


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
        `groups`, `group_pattern`, `independent`, `covariates`, `time`, `cohort` and `event`, as for
        `run_study`. Its other settings apply only to the baselines.

    Returns
    -------
    Validation
    """
    usual = {"task": model.task_, "normalize": "auto", "min_detection": "auto"}
    for name, value in settings.items():
        is_set = value is not None and value is not False and str(value) != usual.get(name)
        if is_set and name not in ABOUT_SAMPLES and not baselines:
            raise ValueError(f"{parameter(name)} applies only to {parameter('baselines')}.")
    folds = settings.get("folds")
    setup, problem = frozen_setup(
        {"model": model}, data, y, any_scale, recentre, random_state=random_state, **settings
    )
    evaluation = evaluation_of(setup, cv=folds, baselines=baselines, n_jobs=n_jobs)
    caveats = list(filter(None, [problem, RECENTRED * recentre]))
    return Validation(
        model=model,
        evaluation=evaluation,
        judgement=Verdict(evaluation, further_caveats=caveats),
        samples=setup.given,
        sample_ids=setup.data.sample_ids,
        y=setup.data.y,
        notes=setup.notes,
        sources=Sources.of(setup.data),
        shift=model.shift_table(setup.table, setup.names),
        recentred=recentre,
    )
