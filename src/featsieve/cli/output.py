"""Results go to stdout, and everything else to stderr."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from featsieve.cli.flags import with_flags
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import Verdict
from featsieve.report.tables import delimited
from featsieve.selectors.progress import busy
from featsieve.study.notes import tell
from featsieve.study.outputs import REPORT_FILE
from featsieve.study.study import Study
from featsieve.study.validation import Validation


def say_verdict(evaluation: Evaluation) -> None:
    tell(*Verdict(evaluation).paragraphs())


def write_study(study: Study | Validation, folder: Path, *, force: bool) -> None:
    with busy("Writing the report"):
        replace(study, wording=with_flags).write(folder, force=force)
    beside = "the panel and a model" if isinstance(study, Study) else "its tables"
    tell(*study.judgement.paragraphs(), f"Wrote {folder / REPORT_FILE}, with {beside}.")


def print_table(table: pd.DataFrame) -> None:
    """A table on a terminal, and TSV with a header when piped."""
    if not sys.stdout.isatty():
        sys.stdout.write(delimited(table, "\t"))
        return
    drawn = Table(box=box.SIMPLE_HEAD)
    for name, column in table.items():
        numeric = column.dtype.kind in "iuf"
        drawn.add_column(Text(str(name)), justify="right" if numeric else "left", overflow="fold")
    for row in table.itertuples(index=False):
        drawn.add_row(*(Text(_shown(cell)) for cell in row))
    Console().print(drawn)


def _shown(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)
