"""The tasks, by name."""

from typing import Any, TypeVar

from featsieve.engine.arrays import HostArray
from featsieve.engine.tensors import on_host
from featsieve.messages import parameter
from featsieve.tasks.classification import Classes
from featsieve.tasks.hierarchy import has_levels
from featsieve.tasks.inference import infer_task
from featsieve.tasks.multilabel import Labels
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Target, Task, checked_rows
from featsieve.tasks.unsupervised import Unsupervised

TASKS: dict[Task, type[Target]] = {
    kind.task: kind for kind in (Classes, Quantities, Labels, Survival, Unsupervised)
}
Kind = TypeVar("Kind", bound=type[Target])


def register_task(kind: Kind) -> Kind:
    """A class decorator that offers a task from outside this package under its `task` name."""
    TASKS[kind.task] = kind
    return kind


def task_class(task: Task) -> type[Target]:
    if task not in list(TASKS):
        choices = ", ".join(map(repr, TASKS))
        raise ValueError(f"{parameter('task')} must be one of {choices}; got {task!r}.")
    return TASKS[task]


def needs_target(task: Task | None) -> bool:
    """Whether a fit needs y. It does for a task that is to be inferred, or is unknown."""
    return all(kind.supervised for name, kind in TASKS.items() if name == task)


def target_of(
    y: Any,
    task: Task | None,
    n_rows: int,
    model_classes: HostArray | None = None,
    *,
    event: int | None = None,
    at_time: float | None = None,
    scored: bool = False,
) -> Target:
    """The checked target, unless y is one already. Without a task, y decides.

    Rows that are only `scored` by a fitted model need not have been followed up to `at_time`.
    """
    if isinstance(y, Target):
        return y
    y = on_host(y)
    if event is not None or at_time is not None:
        if task not in (None, Survival.task):
            option = parameter("at_time" if event is None else "event")
            raise ValueError(f"{option} is for survival, and the task is {task}.")
        survival = Survival.of(checked_rows(y, n_rows), event, at_time)
        return survival if scored or at_time is None else survival.at(at_time)
    if task is None and has_levels(y, task):
        raise ValueError(
            "Only Sieve, select_markers and run_study take several columns of classes. Here, give "
            "the finest column as y, and each class's parent as Sieve(hierarchy=...)."
        )
    kind = task_class(infer_task(y) if task is None else task)
    return kind.for_rows(y, n_rows, model_classes)
