"""A saved model, as it is, on a new cohort whose targets are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from featsieve.data.objects import dataset_of
from featsieve.evaluation import roles
from featsieve.evaluation.evaluate import evaluation_of
from featsieve.evaluation.replication import Replication
from featsieve.evaluation.verdict import Verdict
from featsieve.messages import counted, parameter
from featsieve.model.adaptation import adapted
from featsieve.model.example import Example
from featsieve.model.panel_model import PanelModel
from featsieve.model.storage.saved import save
from featsieve.report.validation_methods import validation_methods
from featsieve.study import outputs
from featsieve.study.outputs import Sources
from featsieve.study.results import Results
from featsieve.study.saved_model import frozen_setup
from featsieve.tasks.association import AdjustedEffect

OF_THE_MODEL = (
    *("groups", "group_pattern", "independent", "covariates", "time", "cohort"),
    *("event", "at_time", "prevalence"),
)
RECALIBRATED = "A copy was recalibrated on these samples. No score here is of it."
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
        `shifted` marks a clear shift. Its own `effect` here, with its `p`, stands beside the
        `training_effect`, and `replicates` is "yes", "reversed" or "not shown".
    added_value : (name, value, low, high, p, adds) or None
        With covariates: the adjusted odds ratio, hazard ratio or slope for one standard deviation
        of the panel's score, and its likelihood-ratio test. It is also among the `measures`.
    recalibrated : PanelModel or None
        With `recalibrate`, the copy that was fitted to these samples. No score here is of it.
    """

    replication: Replication
    recalibrated: PanelModel | None
    recentred: bool
    moved_to_prevalence: bool

    @property
    def shift(self) -> pd.DataFrame:
        return self.replication.shift

    @property
    def added_value(self) -> AdjustedEffect | None:
        return self.replication.added_value

    @property
    def comparisons(self) -> pd.DataFrame:
        tables = [self.evaluation.comparisons, self.replication.against.drop(columns="p")]
        return pd.concat([one for one in tables if len(one)] or tables[:1], ignore_index=True)

    @property
    def measures(self) -> pd.DataFrame:
        measures, added = self.evaluation.measures.copy(), self.added_value
        if added is not None:
            measures.loc[len(measures)] = (
                f"adjusted {added.name}",
                "one SD of the score",
                *added[1:4],
            )
            measures.loc[len(measures)] = "likelihood-ratio p", "the score", added.p, nan, nan
        return measures

    @property
    def methods(self) -> str:
        return validation_methods(self)

    def write(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the report and its tables: all of them, or none. Only `force` replaces any."""
        outputs.check_validation_folder(Path(folder), force=force, inputs=self.sources.paths)
        tables: dict[str, pd.DataFrame | None] = {outputs.SHIFT_FILE: self.shift}
        with self._written(Path(folder), outputs.VALIDATION_FILES, tables) as scratch:
            if self.recalibrated is not None:
                save(self.recalibrated, scratch / outputs.RECALIBRATED_FILE)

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
    against: Any = None,
    recalibrate: bool = False,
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
        predicts from them. Covariates that it was only chosen beside are used if they are there.
    against : str, list of str, series or data frame, optional
        Established markers or scores, or their columns' names, to compare the model with.
    recalibrate : bool, default=False
        Also give a copy of the model that suits this cohort, as `PanelModel.recalibrated` does.
    baselines : sequence of str, optional
        Those of `evaluate` to compare with. They are cross-validated within the new cohort.
    any_scale : bool, default=False
        Go on although the values seem to be on another scale than the model was trained on.
    recentre : bool, default=False
        First move each feature to its training mean, as `PanelModel.recentred` does.
    n_jobs, random_state
        For the baselines.
    **settings
        `groups`, `group_pattern`, `independent`, `covariates`, `time`, `event`, `at_time` and
        `prevalence`, as for `run_study`. `cohort` names sites or subgroups, which are also scored
        one by one. Its other settings apply only to the baselines.

    Returns
    -------
    Validation
    """
    usual = {"task": model.task_, "normalize": "auto", "min_detection": "auto"}
    for name, value in settings.items():
        is_set = value is not None and value is not False and str(value) != usual.get(name)
        if is_set and name not in OF_THE_MODEL and not baselines:
            raise ValueError(f"{parameter(name)} applies only to {parameter('baselines')}.")
    folds = settings.get("folds")
    setup, problem = frozen_setup(
        {"model": model}, data, y, any_scale, recentre, random_state=random_state, **settings
    )
    evaluation = evaluation_of(setup, cv=folds, baselines=baselines, n_jobs=n_jobs)
    caveats = list(filter(None, [problem, RECENTRED * recentre, RECALIBRATED * recalibrate]))
    used, known = evaluation.models[0], setup.samples
    model = adapted(model, settings.get("prevalence"), settings.get("at_time"))
    replication = Replication.of(model, used, setup, evaluation, _markers(data, y, against))
    recalibrated = None
    if recalibrate:
        about = {"covariates": known.covariates, "cohort": known.cohorts}
        recalibrated = used.recalibrated(setup.table, setup.data.y, setup.names, **about)
        recalibrated.set_params(check_scale=model.check_scale)
    return Validation(
        model=model,
        evaluation=evaluation,
        judgement=Verdict(evaluation, further_caveats=caveats, replication=replication),
        samples=setup.given,
        sample_ids=setup.data.sample_ids,
        y=setup.data.y,
        notes=setup.notes,
        sources=Sources.of(setup.data),
        example=Example.of(model, setup.table, setup.names, setup.samples),
        replication=replication,
        recalibrated=recalibrated,
        recentred=recentre,
        moved_to_prevalence=settings.get("prevalence") is not None,
    )


def _markers(data: Any, y: Any, against: Any) -> pd.DataFrame:
    """A marker's column stays among the features, since the panel may hold it too."""
    if against is None:
        return pd.DataFrame()
    dataset = dataset_of(data, y)
    given = roles.aligned_with(dataset, {"against": against})
    markers = pd.DataFrame(roles.about_samples(dataset, given)[1]["against"])
    return markers.rename(columns={0: "the marker"}).infer_objects()
