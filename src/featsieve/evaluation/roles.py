"""From a data set and the columns that a study names to what is known about its samples."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featsieve.checks.subjects import groups_from
from featsieve.data.dataset import Dataset
from featsieve.data.names import find
from featsieve.data.numbers import as_numbers
from featsieve.data.objects import aligned, described, with_annotations
from featsieve.data.samples import Samples
from featsieve.data.spellings import texts
from featsieve.messages import parameter, quoted
from featsieve.tasks.inference import infer_task
from featsieve.tasks.registry import task_class
from featsieve.tasks.target import Task

SEVERAL_TARGETS = (
    "Several targets must all be numbers, or 1 and 0 for yes and no; or else all be classes, "
    "such as a type and its subtype."
)


def about_samples(data: Dataset, given: Mapping[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The data without the columns that the parameters name, and each parameter's values."""
    n_samples, found = len(data.sample_ids), {}
    for name, value in given.items():
        if columns := column_names(value, n_samples):
            data = with_annotations(data, columns)
            value = data.annotations[columns]
        if value is not None and _length(value) != n_samples:
            raise ValueError(
                f"{parameter(name)} takes a column's name, or a value for each of the "
                f"{n_samples:,} samples; got {_length(value):,}."
            )
        found[name] = (
            value if value is None or name in ("covariates", "against") else _column(name, value)
        )
    if (weights := found.get("sample_weight")) is not None:
        rule = f"{parameter('sample_weight')} needs a number, 0 or more, for each sample."
        _require_numbers(weights, rule)
    return data, found


def aligned_with(data: Dataset, given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: aligned(data, value, name) for name, value in given.items()}


def column_names(value: Any, n_samples: int) -> list[str]:
    """The columns that a parameter names; none if it holds the samples' values themselves."""
    if isinstance(value, str):
        return [value]
    is_short_list = isinstance(value, list | tuple) and len(value) != n_samples
    return list(value) if is_short_list and all(isinstance(one, str) for one in value) else []


def subjects_of(data: Dataset, groups: pd.Series | None, pattern: str | None) -> Any:
    if groups is None and pattern is None:
        return None
    return groups_from(texts(data.sample_ids if groups is None else groups), pattern)


def task_of(data: Dataset, declared: Task | None) -> Task:
    if declared and not task_class(declared).supervised:
        return declared
    if data.y is None:
        raise ValueError(
            f"There are no labels: the target y is None. Name their column with "
            f"{parameter('target')} (`featsieve inspect` lists the candidates), or select without "
            f"them by {parameter('task', 'unsupervised')}."
        )
    coding = task_class(declared).words.coding if declared else ""
    if coding or isinstance(data.y, pd.DataFrame):
        for _, column in pd.DataFrame(data.y).items():
            _require_numbers(column, coding or SEVERAL_TARGETS)
    return declared or infer_task(data.y)


def with_covariate_kinds(samples: Samples, kinds: Any) -> tuple[Samples, Any]:
    """The samples with the kinds that name their covariates, and the kinds that are left."""
    if samples.covariates is None or not isinstance(kinds, Mapping):
        return samples, kinds
    covariates, left = samples.covariates.copy(), {}
    for name, kind in kinds.items():
        if (place := find(str(name), list(map(str, covariates.columns)))) is None:
            left[name] = kind
        elif kind == "category":
            covariates.isetitem(place, covariates.iloc[:, place].astype("category").array)
        elif kind != "number":
            raise ValueError(f"The covariate {quoted(name)} is a number or a category.")
    return replace(samples, covariates=covariates), left


def unused_descriptors(data: Dataset) -> pd.DataFrame:
    """The columns about the samples that have no role in the study. The ids are among them."""
    targets = [] if data.y is None else list(pd.DataFrame(data.y).columns)
    in_use = {*targets, *data.annotations} - {data.id_column}
    return pd.DataFrame(
        {name: described(data, str(name)) for name in data.descriptors if name not in in_use}
    )


def _length(values: Any) -> int:
    return len(pd.DataFrame(values)) if isinstance(values, Mapping) else len(values)


def _column(name: str, values: Any) -> pd.Series:
    table = pd.DataFrame(values if isinstance(values, list | pd.Series) else np.asarray(values))
    if table.shape[1] != 1:
        raise ValueError(f"{parameter(name)} takes one column; got {table.shape[1]}.")
    return table.iloc[:, 0].rename(getattr(values, "columns", table.columns)[0])


def _require_numbers(column: pd.Series, rule: str) -> None:
    words = column[np.isnan(as_numbers(column))].dropna()
    if len(words):
        raise ValueError(f"Column {quoted(column.name)} holds {quoted(words.iloc[0])}. {rule}")
