"""Writing results: whole files or none, and text that stays text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

FORMULA = re.compile(r"\s*([=@]|[+-](?!\d*\.?\d*$))|[\t\r]")  # a signed number is harmless


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".featsieve-", dir=folder) as scratch:
        yield Path(scratch)
        for file in sorted(Path(scratch).iterdir()):
            file.replace(folder / file.name)


def refuse_to_overwrite(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise FileExistsError(f"{path} exists. Write elsewhere, or replace it with --force.")


def as_text(cell: Any) -> Any:
    """The cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    return "'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell


def delimited(table: pd.DataFrame, separator: str = ",") -> str:
    cells = [
        column if column.dtype.kind in "biuf" else column.map(as_text)
        for _, column in table.items()
    ]
    safe = pd.concat(cells, axis=1).set_axis(list(map(as_text, table.columns)), axis=1)
    return safe.to_csv(sep=separator, index=False, lineterminator="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text = delimited(table, "\t" if path.suffix.lower() in (".tsv", ".txt") else ",")
    # Excel takes UTF-8 for a legacy encoding unless a byte-order mark says otherwise.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")
