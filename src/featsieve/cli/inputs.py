"""From a file and the study's options to the arguments of the library."""

from dataclasses import dataclass
from shlex import quote
from typing import Any, Self

import pandas as pd

from featsieve.cli.study import Study
from featsieve.io.dataset import Dataset
from featsieve.io.subjects import groups_from, suspected_replicates
from featsieve.methods.selector import RankingSelector
from featsieve.methods.validation import as_table
from featsieve.study.cohort import Cohort
from featsieve.study.normalisation import Normalize, normalised
from featsieve.tasks.inference import infer_task
from featsieve.tasks.splits import FOLDS, Split, forward_splits
from featsieve.tasks.target import Task


@dataclass(frozen=True)
class Inputs:
    data: Dataset
    task: Task
    normalize: Normalize
    cv: Any
    known: dict[str, Any]  # groups, covariates and sample_weight, where given
    notes: list[str]

    @classmethod
    def of(cls, data: Dataset, study: Study, *, scored: bool) -> Self:
        known = {
            "groups": _groups(data, study, scored=scored),
            "covariates": data.annotations[study.covariates] if study.covariates else None,
            "sample_weight": data.annotations[study.sample_weight] if study.sample_weight else None,
        }
        task, normalize = _task(data, study), _normalize(data, study)
        cv: int | list[Split] | None = study.folds
        notes = [*data.notes, f"Task: {task}{'' if study.task else ' (inferred; see --task)'}."]
        if known["groups"] is not None:
            notes.append(f"The samples come from {len(set(known['groups']))} subjects.")
        if normalize:
            by = "library size" if normalize == "library" else ", ".join(normalize)
            notes.append(f"Counts are normalised by {by} and logged (see --normalize).")
        if study.time:
            times = _times(data.annotations[study.time])
            cv = forward_splits(study.folds or FOLDS, times, known["groups"])
        known = {name: value for name, value in known.items() if value is not None}
        return cls(data, task, normalize, cv, known, notes)

    @property
    def y(self) -> Any:
        return None if self.task == "unsupervised" else self.data.y

    def select(self, selector: RankingSelector, seed: int) -> RankingSelector:
        names = self.data.feature_names
        table = normalised(as_table(self.data.X), self.normalize, names)
        cohort = Cohort.of(table.shape[0], self.y, self.task, **self.known)
        return cohort.select(selector, table, names, seed)

    def tuned(self, selector: RankingSelector, n_jobs: int | None) -> RankingSelector:
        """The selector, with this study's folds and workers for any tuning of its own."""
        wanted = {"cv": self.cv if isinstance(self.cv, int) else None, "n_jobs": n_jobs}
        return selector.set_params(**{k: wanted[k] for k in wanted.keys() & selector.get_params()})


def _task(data: Dataset, study: Study) -> Task:
    if study.task == "unsupervised":
        return study.task
    if data.y is None:
        raise ValueError(
            "Name the column of labels with --target (`featsieve inspect` lists the candidates), "
            "or select without one by --task unsupervised."
        )
    return study.task or infer_task(data.y)


def _groups(data: Dataset, study: Study, *, scored: bool) -> Any:
    if study.groups or study.group_pattern:
        if study.independent:
            raise ValueError("--independent contradicts --groups and --group-pattern.")
        ids = data.annotations[study.groups] if study.groups else data.sample_ids
        return groups_from(ids, study.group_pattern)
    if scored and not study.independent and (found := suspected_replicates(data)):
        pattern = f" --group-pattern {quote(found.pattern)}" if found.pattern else ""
        raise ValueError(
            f"By column {found.column!r}, the {len(data.sample_ids)} samples look like replicates "
            f"of {found.n_subjects} subjects, which would flatter every score. Keep each subject "
            f"together with --groups {quote(found.column)}{pattern}, or say --independent."
        )
    return None


def _normalize(data: Dataset, study: Study) -> str | list[str] | None:
    if study.reference:
        if study.normalize not in ("auto", "reference"):
            raise ValueError(f"--reference contradicts --normalize {study.normalize}.")
        return study.reference
    if study.normalize == "reference":
        raise ValueError("--normalize reference needs one or more --reference genes.")
    counts = study.normalize == "library" or (study.normalize == "auto" and data.raw_counts)
    return "library" if counts else None


def _times(column: pd.Series) -> Any:
    # Only year-month-day dates, since 01/02/2020 means two different days.
    numeric = column.dtype.kind in "iufM"
    times = column if numeric else pd.to_datetime(column, format="ISO8601", errors="coerce")
    for cell in column[times.isna()][:1]:
        raise ValueError(f"--time needs numbers or dates such as 2024-03-31, and found {cell!r}.")
    return times.to_numpy()
