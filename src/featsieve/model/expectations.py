"""What the training rows lead a model to expect of a new table."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from featsieve.checks.fingerprints import Fingerprints
from featsieve.checks.ranges import Ranges
from featsieve.checks.shift import TrainingCohort, classes_of
from featsieve.data.levels import MISSING, OTHER, Levels
from featsieve.data.probes import probed_rows, spread
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import (
    SomeColumns,
    Table,
    blocks,
    dense,
    read,
    stored_blocks,
    stored_values,
)
from featsieve.messages import listed, parameter, quoted
from featsieve.model.novelty import Novelty
from featsieve.preprocessing.preprocessor import NO_DEPTH, Preprocessor
from featsieve.selectors.univariate import each_feature

MOST_ROWS = 20_000  # for the features' own effects
FEWEST_STRANGE = 10  # samples; fewer may well all have rare levels
LEAST_WHOLE = 0.25  # estimated counts are whole wherever the reads were unambiguous
NOT_COUNTS = (
    "The model was trained on raw counts, which it normalises and logs itself, and these values "
    "have fractions or are negative."
)


@dataclass(frozen=True)
class Expectations:
    """They can refuse a table, and never change a value."""

    ranges: Ranges
    cohort: TrainingCohort | None
    fingerprints: list[Fingerprints]
    # Positions among the columns that the model requires:
    sometimes_missing: HostArray
    whole_counts: HostArray
    failed: HostArray = field(default_factory=lambda: np.arange(0))  # taken as missing throughout
    novelty: Novelty | None = None  # for classes
    effects: HostArray | None = None  # of each of the panel's features by itself
    had_empty_rows: bool = False  # with the whole panel missing, as a marker that is off may be

    @classmethod
    def of(
        cls,
        raw: Table,
        preprocessor: Preprocessor,
        panel: HostArray,
        values: HostArray,
        samples: Samples,
    ) -> Self:
        """`values` are the panel's, preprocessed."""
        numbers = np.where(np.isin(panel, list(preprocessor.levels)), np.nan, values)
        required, used = preprocessor.needed(panel), np.flatnonzero(preprocessor.kinds != "unused")
        used = np.union1d(used, panel)
        prints = Fingerprints.of(SomeColumns(raw, used), used.searchsorted(panel))
        own = preprocessor.within(required)
        counts = np.flatnonzero((own.kinds == "count") & (own.depth_of != NO_DEPTH))
        are_whole = len(counts) and _share_of_counts(raw, required[counts]) == 1
        classes, depths = samples.target.as_classes(), depths_of(own, SomeColumns(raw, required))
        rows = spread(samples.size, MOST_ROWS)
        some = samples.of_rows(rows)
        alone = each_feature(numbers[rows], some.target, some.subjects(), some.influences())
        return cls(
            Ranges.of(numbers),
            TrainingCohort.of(numbers, classes_of(samples.target)),
            [replace(each, columns=used[each.columns]) for each in prints],
            np.union1d(_with_missing(raw, required), np.flatnonzero(own.kinds == "intensity")),
            counts if are_whole else counts[:0],
            novelty=None if classes is None else Novelty.of(numbers, classes.codes, depths),
            effects=alone["effect"].to_numpy(),
            had_empty_rows=bool(np.isnan(values).all(axis=1).any()),
        )

    def moved_to(self, new: Self, required: HostArray) -> Self:
        """With the scale and the rows of other samples, whose table had the `required` columns."""
        prints = [replace(each, columns=required[each.columns]) for each in new.fingerprints]
        prints = self.fingerprints + prints
        return replace(new, fingerprints=prints, effects=self.effects, failed=self.failed)

    def refuse_empty(self, required: Table, names: HostArray) -> None:
        """Stop at a column without values, unless it had missing ones in training too.

        A row alone has only a missing value, and is predicted as it would be in a batch.
        """
        if required.shape[0] == 1:
            return
        empty = np.delete(
            np.arange(required.shape[1]), np.append(self.sometimes_missing, self.failed)
        )
        for _, piece in blocks(required, np.arange(required.shape[1])):
            if not len(empty := empty[np.isnan(dense(piece[:, empty])).all(axis=0)]):
                return
        raise ValueError(
            f"The table has no values in {len(empty)} of the model's columns: "
            f"{listed(names[empty])}. If its assay failed, {parameter('without')} does without one."
        )

    def problem(self, required: Table, numbers: HostArray, names: HostArray) -> str | None:
        if len(self.whole_counts) and _share_of_counts(required, self.whole_counts) < LEAST_WHOLE:
            return NOT_COUNTS
        problem = self.ranges.problem(numbers, names)
        if problem is None and self.cohort is not None:
            return self.cohort.problem(numbers, names)
        return problem

    def shift_table(self, values: HostArray, is_number: HostArray) -> pd.DataFrame:
        numbers, trained = pd.DataFrame(np.where(is_number, values, np.nan)), self.cohort
        moments = (np.nan, np.nan) if trained is None else (trained.mean, trained.spread)
        mean, spread = (np.where(is_number, moment, np.nan) for moment in moments)
        return pd.DataFrame(
            {
                "training_mean": mean,
                "training_sd": spread,
                "mean": numbers.mean(),
                "sd": numbers.std(ddof=0),
                "shift": (numbers.mean() - mean) / np.where(spread > 0, spread, np.nan),
                "measured": 1 - np.isnan(values).mean(axis=0),
                "training_effect": np.nan if self.effects is None else self.effects,
            }
        )


def depths_of(preprocessor: Preprocessor, table: Table) -> HostArray | None:
    """Each sample's depth, if the counts have one between them."""
    if len(preprocessor.depths) != 1 or "count" not in preprocessor.kinds:
        return None
    return preprocessor.depths[0].depths(table)


def warn_of_strange_levels(values: HostArray, levels: Levels, names: HostArray) -> None:
    for j, known in levels.items():
        codes = values[~np.isnan(values[:, j]), j]
        blank = [OTHER, *(code for code, level in enumerate(known) if level == MISSING)]
        if known and len(codes) >= FEWEST_STRANGE and np.isin(codes, blank).all():
            warnings.warn(
                f"{quoted(names[j])} has none of the levels that the model knows: {listed(known)}.",
                stacklevel=5,
            )


def _with_missing(table: Table, columns: HostArray) -> HostArray:
    found = np.zeros(len(columns), dtype=bool)
    for _, piece in stored_blocks(table, columns):
        if np.isnan(stored_values(piece)).any():
            found |= np.isnan(piece.sum(axis=0))
    return np.flatnonzero(found)


def _share_of_counts(table: Table, columns: HostArray) -> float:
    """Of the measured values other than 0, in some rows: those that are whole and positive."""
    values = stored_values(read(table, probed_rows(table), columns))
    values = values[abs(values) > 0]
    return float(np.mean((values > 0) & (values % 1 == 0))) if len(values) else 1
