"""Writing results: whole files or none, and text that stays text."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

# A signed number is harmless, and so are signs alone, as in +/-, which can call nothing.
FORMULA = re.compile(r"\s*([=@]|[+-](?!\d*\.?\d+([eE][+-]?\d+)?\Z).*\w)|[\t\r]", re.DOTALL)
SEPARATORS = {"": ",", ".csv": ",", ".tsv": "\t", ".txt": "\t"}


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".featsieve-", dir=folder) as scratch:
        yield Path(scratch)
        for file in sorted(Path(scratch).iterdir()):
            file.replace(folder / file.name)


def check_destination(path: Path, *, force: bool) -> None:
    """Fail before the work and not after it."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"--out needs a folder that can be written to, and {nearest} is not one.")
    if path.is_dir():
        raise ValueError(f"{path} is a folder, so no file of that name can be written.")
    if path.exists() and not force:
        raise FileExistsError(f"{path} exists. Write elsewhere, or replace it with --force.")


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in SEPARATORS:
        raise ValueError(
            f"--out writes text, and {path.name} would not be what its name says. End it with "
            ".csv or .tsv, which spreadsheets open too."
        )


def flattened(described: pd.DataFrame) -> pd.DataFrame:
    """The table of `describe_panel`, with each list as one text."""
    pairs = map(zip, described["substitutes"], described["correlations"])
    lists: dict[str, Iterable[list[Any]]] = {
        "high_in": described["high_in"],
        "low_in": described["low_in"],
        "substitutes": [[f"{name} ({r:.3f})" for name, r in pair] for pair in pairs],
    }
    texts = {name: ["; ".join(map(str, items)) for items in rows] for name, rows in lists.items()}
    return described.drop(columns="correlations").assign(**texts)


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
    text = delimited(table, SEPARATORS[path.suffix.lower()])
    # Excel takes UTF-8 for a legacy encoding unless a byte-order mark says otherwise.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")
