"""Results as CSV, with text that stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

# A signed number is harmless, and so are signs alone, as in +/-, which can call nothing.
FORMULA = re.compile(r"\s*([=@]|[+-](?!\d*\.?\d+([eE][+-]?\d+)?\Z).*\w)|[\t\r]", re.DOTALL)
ID = re.compile(r"\d{5}|_at$")  # as in ENSG00000167286 and 1007_s_at
LONGEST_SYMBOL = 16  # letters; a longer second name is a description
SEPARATORS = {"": ",", ".csv": ",", ".tsv": "\t", ".txt": "\t"}


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in SEPARATORS:
        raise ValueError(
            f"The table is written as text, and {path.name} would not be what its name says. End "
            "it with .csv or .tsv, which spreadsheets open too."
        )


def is_id(name: str) -> bool:
    return bool(ID.search(name))


def best_known(features: pd.DataFrame) -> dict[str, str]:
    """Each `feature`'s name, or its `alias` if that is a symbol, which is what people know."""
    names = features["feature"]
    return {
        name: alias if 0 < len(alias) <= LONGEST_SYMBOL and not is_id(alias) else name
        for name, alias in zip(names, features.get("alias", names), strict=True)
    }


def flattened(described: pd.DataFrame, warning: str = "") -> pd.DataFrame:
    """The table of `describe_panel`, with each list as one text, and any warning in every row."""
    pairs = map(zip, described["substitutes"], described["correlations"])
    texts = ["; ".join(f"{name} ({r:.3f})" for name, r in pair) for pair in pairs]
    table = lists_as_text(described.drop(columns="correlations").assign(substitutes=texts))
    return table.assign(warning=warning) if warning else table


def lists_as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(lambda cell: "; ".join(map(str, cell)) if isinstance(cell, list) else cell)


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


def rounded(predictions: pd.DataFrame) -> pd.DataFrame:
    """With four decimals in its probabilities. Scores are taken before that."""
    chances = [name for name in predictions if re.fullmatch(r"P\(.*\)|risk", str(name), re.S)]
    return predictions.round(dict.fromkeys(chances, 4))
