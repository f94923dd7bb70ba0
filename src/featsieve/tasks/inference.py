"""Which task a `y` is for."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.engine.arrays import HostArray
from featsieve.messages import parameter
from featsieve.tasks.classification import Classes
from featsieve.tasks.multilabel import Labels
from featsieve.tasks.regression import Quantities, finite_numbers
from featsieve.tasks.survival import Survival, event_column
from featsieve.tasks.target import Task

FEW_VALUES, MOST_NUMBERED_CLASSES = 10, 20
FEW_REPEATS = 2.5  # rows a value


def infer_task(y: Any) -> Task:
    """The task that y is clearly for. If it could be for two, the error names both."""
    cells = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if cells.dtype.names:
        raise ValueError(
            "y is a structured array. For times and events, set "
            f"{parameter('task', Survival.task)}."
        )
    if cells.ndim > 1 and cells.shape[1] > 1:
        return _task_of_columns(finite_numbers(cells))
    task = _task_of_column(y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y)
    if task is None:
        values = np.unique(_known_numbers(cells))
        raise ValueError(
            f"The target's {len(values)} whole numbers, from {values[0]:g} to {values[-1]:g}, "
            "could be classes, or quantities such as ages or counts. Set "
            f"{parameter('task', Classes.task)} or {parameter('task', Quantities.task)}."
        )
    return task


def is_classes(labels: Any) -> bool:
    """Whether `infer_task` takes this column for classes. False where it would ask."""
    return _task_of_column(labels) == Classes.task


def notes_on_inference(y: Any) -> list[str]:
    """What to tell a user who named no task, if numbers were taken for classes."""
    column = pd.DataFrame(y).infer_objects() if np.ndim(y) == 1 else pd.DataFrame()
    numbers = column.select_dtypes("number")
    if numbers.empty or (count := numbers.nunique().item()) <= 2 or not is_classes(y):
        return []
    return [
        f"The target's {count} whole numbers are read as classes. If they are counts or scores, "
        f"set {parameter('task', Quantities.task)}."
    ]


def _task_of_columns(values: HostArray) -> Task:
    if event_column(values) is not None:
        raise ValueError(
            "The two columns of the target could be times and events. Set "
            f"{parameter('task', Survival.task)} if they are, and "
            f"{parameter('task', Quantities.task)} if not."
        )
    return Labels.task if np.isin(values, (0, 1)).all() else Quantities.task


def _task_of_column(y: Any) -> Task | None:
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        return Classes.task
    cells = np.ravel(y.toarray() if sparse.issparse(y) else np.asarray(y))
    if pd.api.types.infer_dtype(cells) not in ("integer", "floating", "mixed-integer-float"):
        return Classes.task
    return _task_of_numbers(*np.unique(_known_numbers(cells), return_counts=True))


def _known_numbers(cells: HostArray) -> HostArray:
    return cells[pd.notna(cells)].astype(float)


def _task_of_numbers(values: HostArray, counts: HostArray) -> Task | None:
    if len(values) <= 2:
        return Classes.task
    if (values != np.round(values)).any():
        return Quantities.task
    few = len(values) <= FEW_VALUES
    evenly_spaced = not np.ptp(np.diff(values))
    if evenly_spaced and np.ptp(counts) <= 1 and counts.min() > 1:
        return Classes.task
    if counts.mean() < FEW_REPEATS and (not few or np.mean(counts == 1) > 0.5):
        return Quantities.task
    # Codes start at 0 or 1, unlike ages. Very many do not thin out, unlike counts, unless they
    # are clusters that are numbered by size.
    from_the_start = values[0] in (0, 1)
    are_codes = len(values) <= MOST_NUMBERED_CLASSES or (np.diff(counts) <= 0).all()
    if from_the_start and (np.diff(values) == 1).all() and are_codes:
        return Classes.task
    highest = counts[-3:]
    if len(values) > 5 and highest.min() <= 5 and highest.mean() < counts.mean() / 2:
        return None
    if len(values) <= 5 or (few and evenly_spaced) or from_the_start:
        return Classes.task
    return None
