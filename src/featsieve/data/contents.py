"""What the reader of each format hands over."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.data.conditions import Condition
from featsieve.data.matrices import Matrix, part, side_by_side
from featsieve.data.request import Layout

SAMPLE_ID = "sample_id"  # the name of an id column that has none in its file
FACTS = {"feature_names": "", "aliases": "", "assays": "", "levels": ()}  # and their blanks


@dataclass(frozen=True, kw_only=True)
class Contents:
    """A file's numbers with one sample a row, and all else that it says about the samples."""

    values: Matrix
    feature_names: Sequence[str]
    aliases: Sequence[str] = ()  # each feature's second name or "", if the file has any
    assays: Sequence[str] = ()  # each feature's assay, if there are several
    levels: Sequence[tuple[str, ...]] = ()  # what each feature's codes stand for, if any is text
    var: pd.DataFrame | None = None  # what else the file says about the features, by name
    descriptors: pd.DataFrame
    id_column: str | None = None
    own_targets: Sequence[str] = ()
    real_labels: Sequence[str] = ()  # spellings of "missing" that name a class in this format
    lines: Callable[[int], str] | None = None
    positions: np.ndarray | None = None  # the samples' rows as read, once some are set aside
    layout: Layout = field(default_factory=dict)
    conditions_met: Sequence[Condition] = ()
    left_out: dict[str, list[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @classmethod
    def about(cls, samples: pd.DataFrame, **fields: Any) -> Self:
        """Of a file that only describes its samples."""
        no_values = np.empty((len(samples), 0))
        return cls(values=no_values, feature_names=[], descriptors=samples, **fields)

    @property
    def sample_ids(self) -> list[str]:
        if self.id_column is None:
            return [str(self._position(row) + 1) for row in range(self.values.shape[0])]
        return self.descriptors[self.id_column].tolist()

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])

    def leaving_out(self, names_and_reasons: Iterable[tuple[str, str]]) -> Self:
        left_out = {reason: list(names) for reason, names in self.left_out.items()}
        for name, reason in names_and_reasons:
            left_out.setdefault(reason, []).append(name)
        return replace(self, left_out=left_out)

    def with_features(self, columns: np.ndarray) -> Self:
        known = [(name, facts) for name in FACTS if len(facts := getattr(self, name))]
        chosen: Any = {name: [facts[j] for j in columns.tolist()] for name, facts in known}
        return replace(self, values=part(self.values, None, columns), **chosen)

    def beside(self, *others: "Contents") -> Self:
        """With the features of the others, which are of the same samples."""
        parts: list[Contents] = [self, *others]
        gathered: Any = {
            name: [
                fact
                for one in parts
                for fact in getattr(one, name) or [blank] * one.values.shape[1]
            ]
            for name, blank in FACTS.items()
            if any(getattr(one, name) for one in parts)
        }
        return replace(self, values=side_by_side([one.values for one in parts]), **gathered)

    def with_samples(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            values=part(self.values, rows),
            descriptors=self.descriptors.iloc[rows].reset_index(drop=True),
            positions=rows if self.positions is None else self.positions[rows],
        )

    def place(self, row: int) -> str:
        """Where the user finds this sample in the file."""
        if self.lines is not None:
            return self.lines(self._position(row))
        if self.id_column is None:
            return f"row {self._position(row) + 1}"
        return self.descriptors[self.id_column].iloc[row]

    def name_of(self, row: int) -> str:
        """The sample's id and its place, as far as it has them."""
        place = self.place(row)
        id_ = "" if self.id_column is None else self.descriptors[self.id_column].iloc[row]
        return place if id_ in ("", place) else f"{id_} ({place})"

    def _position(self, row: int) -> int:
        return row if self.positions is None else int(self.positions[row])
