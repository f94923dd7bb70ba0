"""Where results are written, and what they must not replace."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from featsieve.data.columns import file_named
from featsieve.data.dataset import Dataset
from featsieve.data.files import STANDARD_INPUT
from featsieve.model.storage.staging import check_destination, staged
from featsieve.report.tables import check_table_name, write_csv

PANEL_FILE = "panel.csv"
COLUMNS_FILE = "columns.csv"
RANKING_FILE = "ranking.csv"
SCORES_FILE = "scores.csv"
REPORT_FILE = "report.html"
MODEL_FILE = "model.featsieve"
COMPARISONS_FILE = "comparisons.csv"
MEASURES_FILE = "measures.csv"
PREDICTIONS_FILE = "predictions.csv"
COEFFICIENTS_FILE = "coefficients.csv"
BASELINE_FILE = "baseline_hazard.csv"
COHORTS_FILE = "by_cohort.csv"
SHIFT_FILE = "shift.csv"
RECALIBRATED_FILE = "recalibrated.featsieve"
TYPES_FILE = "types.csv"
CONDITIONS_FILE = "conditions.csv"
METHODS_FILE = "methods.txt"
EVIDENCE_FILES = (
    SCORES_FILE,
    COMPARISONS_FILE,
    MEASURES_FILE,
    PREDICTIONS_FILE,
    COHORTS_FILE,
    METHODS_FILE,
    REPORT_FILE,
)
STUDY_FILES = (
    PANEL_FILE,
    RANKING_FILE,
    COLUMNS_FILE,
    *EVIDENCE_FILES,
    COEFFICIENTS_FILE,
    BASELINE_FILE,
    TYPES_FILE,
    CONDITIONS_FILE,
    MODEL_FILE,
)
VALIDATION_FILES = (*EVIDENCE_FILES, SHIFT_FILE, RECALIBRATED_FILE)

Files = Path | Sequence[Path] | None


class Sources(NamedTuple):
    files: list[str]  # the names of those with the measurements
    paths: list[Path]  # all that were read

    @classmethod
    def of(cls, data: Dataset, *settings: Mapping[str, Any]) -> Self:
        """The data, and any lists that its options or the settings name."""
        given = [value for each in (data.options, *settings) for value in each.values()]
        given += [entry for value in given if isinstance(value, list | tuple) for entry in value]
        return cls(
            ["standard input" if path == STANDARD_INPUT else path.name for path in data.paths],
            [*data.paths, *(path.absolute() for path in map(file_named, given) if path)],
        )


def check_folder(
    folder: Path, *, force: bool, inputs: Iterable[Files] = (), names: Sequence[str] = STUDY_FILES
) -> None:
    """Whether a study may be written there."""
    sources = _sources(inputs)
    for name in names:
        check_destination(folder / name, force=force, inputs=sources)


def check_validation_folder(folder: Path, *, force: bool, inputs: Iterable[Files]) -> None:
    if (folder / MODEL_FILE).exists():
        raise ValueError(f"{folder} holds a study, whose report would be lost. Write elsewhere.")
    check_folder(folder, force=force, inputs=inputs, names=VALIDATION_FILES)


def check_table_file(path: Path, *, force: bool, inputs: Iterable[Files]) -> None:
    """Whether a table may be written there. Any file of an input folder may be part of the data."""
    sources = _sources(inputs)
    parts = [part for source in sources if source.is_dir() for part in source.iterdir()]
    check_destination(path, force=force, inputs=sources + parts)
    check_table_name(path)


def write_table(table: pd.DataFrame, path: Path) -> None:
    with staged(path.parent) as scratch:
        write_csv(table, scratch / path.name)


def _sources(inputs: Iterable[Files]) -> list[Path]:
    """Standard input is a file too when the shell redirects one to it."""
    lists = ([files] if isinstance(files, Path) else files or [] for files in inputs)
    paths = [path for files in lists for path in files]
    return [Path("/dev/stdin") if path == STANDARD_INPUT else path for path in paths]
