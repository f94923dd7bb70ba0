"""From the cells of a table to features and labels, with a note of all that is left out."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

NO_LABEL = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]
NO_VALUE = [*NO_LABEL, "na", "None", "-", "."]
ID_NAME = re.compile(
    r"(?i:|unnamed: \d+|index|row|sample|patient|subject|(.*[\W_]|sample|patient|subject)?id)"
    r"|.*[a-z]I[Dd]"
)


@dataclass(frozen=True)
class Dataset:
    """Features, labels, and what the user should be told about how they were read."""

    X: Any
    feature_names: np.ndarray
    sample_ids: np.ndarray
    y: pd.Series | pd.DataFrame | None
    annotations: pd.DataFrame
    raw_counts: bool
    notes: list[str]
    left_out: dict[str, list[str]]


def assemble(cells: pd.DataFrame, names: list[str], target: int, decimal: str) -> Dataset:
    """`cells` has columns numbered like `names`, and each row's line in the file as its index."""
    labels = cells[target].astype("string").fillna("").str.strip()
    labelled = ~labels.isin(NO_LABEL)
    if not labelled.any():
        raise ValueError(f"No row has a label in column {names[target]!r}.")
    features, left_out = _features(cells.drop(columns=[target]), names, decimal)
    notes = [f"Left out, as {kind}: {listed(found)}." for kind, found in left_out.items() if found]
    if unlabelled := [f"line {line}" for line in labels.index[~labelled]]:
        notes.append(f"Set aside {len(unlabelled)} row(s) without a label: {listed(unlabelled)}.")
    X, y = features[labelled], labels[labelled]
    ids = np.arange(1, len(X) + 1).astype(str).astype(object)
    notes = [_summary(X, y), *notes]
    return Dataset(X, X.columns.to_numpy(object), ids, y, X[[]], False, notes, left_out)


def listed(items: Iterable[str], most: int = 8) -> str:
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def _features(
    cells: pd.DataFrame, names: list[str], decimal: str
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    text = []
    for position in cells.select_dtypes(exclude=["number", "bool"]).columns.astype(int):
        numbers = _as_numbers(cells[position], names[position], decimal)
        if numbers is None:
            text.append(position)
        else:
            cells[position] = numbers
    cells = cells.drop(columns=text)
    values, positions = cells.to_numpy(dtype=float), cells.columns.to_numpy(dtype=int)
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise ValueError(
            f"Column {names[positions[column]]!r} holds infinity on line {cells.index[row]}. "
            "Replace it with a number, or empty the cell."
        )
    ids = _ids(values, [names[position] for position in positions])
    if ids.all():
        raise ValueError("The table has no numeric column to use as a feature.")
    titles = np.array(_distinguish(names), dtype=object)
    left_out = {"text": list(titles[text]), "ids or row numbers": list(titles[positions[ids]])}
    return pd.DataFrame(values[:, ~ids], cells.index, titles[positions[~ids]]), left_out


def _as_numbers(column: pd.Series, name: str, decimal: str) -> pd.Series | None:
    """The column's numbers, or None if it is text. Numbers with stray text are an error."""
    cells = column.dropna().astype(str).str.strip()
    cells = cells[~cells.isin(NO_VALUE)]
    plain = cells.str.translate(str.maketrans({decimal: ".", ".": decimal, "\u2212": "-"}))
    numbers = pd.to_numeric(plain, errors="coerce")
    stray = cells[numbers.isna()]
    if stray.empty:
        return numbers.astype(float)
    numeric_looking = cells.str.fullmatch(r"[<>]?[-+]?\d[\d.,]*%?") | numbers.notna()
    if numeric_looking.mean() < 0.5 or ID_NAME.fullmatch(name):
        return None
    raise ValueError(
        f"Column {name!r} holds numbers, but {stray.iloc[0]!r} on line {stray.index[0]} is not a "
        f"plain one ({len(stray)} such cell(s) in the column). Correct or empty those cells."
    )


def _ids(values: np.ndarray, names: list[str]) -> np.ndarray:
    """Whole numbers that count the rows, or are named as ids: in a sorted file they leak."""
    whole = (np.isnan(values) | (values == np.round(values))).all(axis=0)
    named = np.array([ID_NAME.fullmatch(name) is not None for name in names], dtype=bool)
    rising = (values[1:] > values[:-1]).all(axis=0) & (len(values) >= 12)
    return whole & (named | rising) & ~np.isnan(values).all(axis=0)


def _distinguish(names: list[str]) -> list[str]:
    """Add its column number to each name that is empty or repeated."""
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} (column {number})".lstrip()
        for number, name in enumerate(names, 1)
    ]


def _summary(X: pd.DataFrame, y: pd.Series) -> str:
    counts = y.value_counts()
    classes = listed(f"{label} ({count})" for label, count in counts.items())
    gaps = np.count_nonzero(np.isnan(X.to_numpy()))
    size = f"{len(X)} samples, {X.shape[1]} features" + (f", {gaps} missing values" if gaps else "")
    return f"Read {size}. {len(counts)} class(es): {classes}."
