"""From a data set and a study's plan to the arguments of the estimators."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.checks.subjects import groups_from
from featsieve.data.aliases import named
from featsieve.data.dataset import Dataset
from featsieve.data.lists import Catalogue
from featsieve.data.numbers import as_numbers
from featsieve.data.samples import Samples
from featsieve.data.spellings import texts
from featsieve.evaluation.cohorts import cohort_splits
from featsieve.evaluation.safeguards import chosen_normalisation, kept_together
from featsieve.messages import counted, parameter, quoted
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.normalisation import Normalize, normalisation_note
from featsieve.study.datasets import samples_of, with_annotations
from featsieve.study.design import PanelDesign
from featsieve.study.plan import Plan
from featsieve.tasks.hierarchy import finest_level, has_levels
from featsieve.tasks.inference import infer_task
from featsieve.tasks.registry import needs_target, task_class
from featsieve.tasks.target import Task

SEVERAL_TARGETS = (
    "Several targets must all be numbers, or 1 and 0 for yes and no; or else all be classes, "
    "such as a type and its subtype."
)
ABOUT_SAMPLES = ("groups", "covariates", "sample_weight", "time", "cohort")


@dataclass(frozen=True)
class Inputs:
    data: Dataset
    task: Task
    normalize: Normalize
    cv: Any
    cohort: Samples
    known: dict[str, Any]  # groups, covariates, sample_weight and time, where given or found
    keep: list[str]
    notes: list[str]
    found: list[str]  # those of the notes that are about dependent samples
    design: PanelDesign
    sites: pd.Series | None  # each sample's cohort, if `cv` holds each out in turn

    @classmethod
    def of(cls, data: Dataset, plan: Plan, model: PanelModel | None = None) -> Self:
        """A saved model gives the defaults of the task and the normalisation."""
        data, given = _about_samples(data, plan)
        sites = given.pop("cohort")
        if sites is not None and (plan.folds is not None or plan.time is not None):
            other = parameter("time" if plan.folds is None else "folds")
            raise ValueError(f"{parameter('cohort')} sets the folds, so leave {other} out.")
        given["groups"] = _groups(data, given["groups"], plan.group_pattern)
        if plan.sample_weight is not None:
            rule = f"{parameter('sample_weight')} needs a number, 0 or more, for each sample."
            _require_numbers(given["sample_weight"], rule)
        samples, hierarchy = samples_of(data), None
        if has_levels(data.y, plan.task or (model.task_ if model else None)):
            labels, hierarchy = finest_level(pd.DataFrame(data.y))
            data = replace(data, y=labels.astype("category"))
        task = _task(data, plan, model)
        inferred = "" if plan.task or model else f" (inferred; see {parameter('task')})"
        notes = [*data.notes, f"Task: {task}{inferred}."]
        if given["groups"] is not None:
            notes.append(f"The samples come from {counted(len(set(given['groups'])), 'subject')}.")

        cohort = _cohort(data, task, model, given)
        normalize = chosen_normalisation(samples, cohort, _normalize(data, plan, model))[0]
        if normalize is not None:
            notes.append(f"{normalisation_note(normalize)} (see {parameter('normalize')}).")
        found: list[str] = []
        if not plan.independent:
            cohort, found = kept_together(samples, cohort, normalize)
            given |= {"groups": cohort.groups, "time": cohort.times}
        cv: Any = plan.folds
        if sites is not None:
            cv, given["time"] = cohort_splits(sites, cohort), None
        known = {name: value for name, value in given.items() if value is not None}
        keep = _kept(data, plan)
        catalogue = Catalogue(data.feature_names, data.aliases, data.var)
        design = PanelDesign.of(
            samples.table, cohort.target, catalogue, hierarchy, plan.min_detection, plan.max_share
        )
        notes += found
        return cls(data, task, normalize, cv, cohort, known, keep, notes, found, design, sites)

    @property
    def y(self) -> Any:
        return self.data.y if needs_target(self.task) else None


def _cohort(data: Dataset, task: Task, model: PanelModel | None, given: dict[str, Any]) -> Samples:
    y, classes = data.y, getattr(model, "classes_", None)
    if model and classes is not None:
        y = model.spelled_as_trained(y)
    return Samples.of(data.X.shape[0], y, task, model_classes=classes, **given)


def _kept(data: Dataset, plan: Plan) -> list[str]:
    """The features that may recode the target, as the plan or the reader was told."""
    names, aliases = list(data.feature_names), [] if data.aliases is None else list(data.aliases)
    at_reading = named(np.ravel(data.options.get("keep", [])).tolist(), names, aliases)
    planned = data.spelled(np.ravel(plan.keep or []).tolist(), parameter("keep"))
    return [*planned, *(names[column] for column in sorted(at_reading))]


def column_names(value: Any, n_samples: int) -> list[str]:
    """The columns that a parameter names; none if it holds the samples' values themselves."""
    if isinstance(value, str):
        return [value]
    is_short_list = isinstance(value, list | tuple) and len(value) != n_samples
    return list(value) if is_short_list and all(isinstance(one, str) for one in value) else []


def _about_samples(data: Dataset, plan: Plan) -> tuple[Dataset, dict[str, Any]]:
    """The data without the columns that the plan names, and each parameter's values."""
    n_samples, given = data.X.shape[0], {}
    for name in ABOUT_SAMPLES:
        value = getattr(plan, name)
        if columns := column_names(value, n_samples):
            data = with_annotations(data, columns)
            value = data.annotations[columns]
        if value is not None and len(value) != n_samples:
            raise ValueError(
                f"{parameter(name)} takes a column's name, or a value for each of the "
                f"{n_samples:,} samples; got {len(value):,}."
            )
        given[name] = value if value is None or name == "covariates" else _column(name, value)
    return data, given


def _column(name: str, values: Any) -> pd.Series:
    table = pd.DataFrame(values)
    if table.shape[1] != 1:
        raise ValueError(f"{parameter(name)} takes one column; got {table.shape[1]}.")
    return table.iloc[:, 0]


def _task(data: Dataset, plan: Plan, model: PanelModel | None) -> Task:
    task = plan.task or (model.task_ if model else None)
    if task and not task_class(task).supervised:
        return task
    if data.y is None:
        raise ValueError(
            f"There are no labels. Name their column with {parameter('target')} (`featsieve "
            f"inspect` lists the candidates), or select without them by "
            f"{parameter('task', 'unsupervised')}."
        )
    coding = task_class(task).words.coding if task else ""
    if coding or isinstance(data.y, pd.DataFrame):
        for _, column in pd.DataFrame(data.y).items():
            _require_numbers(column, coding or SEVERAL_TARGETS)
    return task or infer_task(data.y)


def _require_numbers(column: pd.Series, rule: str) -> None:
    words = column[np.isnan(as_numbers(column))].dropna()
    if len(words):
        raise ValueError(f"Column {quoted(column.name)} holds {quoted(words.iloc[0])}. {rule}")


def _groups(data: Dataset, given: pd.Series | None, pattern: str | None) -> np.ndarray | None:
    if given is None and pattern is None:
        return None
    return groups_from(texts(data.sample_ids if given is None else given), pattern)


def _normalize(data: Dataset, plan: Plan, model: PanelModel | None) -> Normalize:
    normalize = plan.normalize
    if normalize is None or isinstance(normalize, Mapping):
        return normalize
    if not isinstance(normalize, str):
        if all(isinstance(gene, str) for gene in normalize):
            return data.spelled(normalize, "Reference genes")
        return list(normalize)
    if not model or normalize != "auto":
        return normalize
    if isinstance(model.normalize, Mapping):  # the file need only have the panel's assays
        present = set(data.feature_names)
        assays: dict[str, Any] = dict(model.normalize)
        return {name: own for name, own in assays.items() if present.issuperset(own)} or None
    return model.normalize
