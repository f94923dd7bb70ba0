"""What a column is, when it is not a plain measurement."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from featsieve.data.matrices import is_whole
from featsieve.data.spellings import EITHER_MARK, EXACT_BELOW, ID_NAME, NO_LABEL, SAMPLE_NAME
from featsieve.data.tables.grid import Grid
from featsieve.messages import counted, parameter, quoted

TEXT, DATES, IDS, EMPTY = "text", "dates", "ids or row numbers", "empty"
EXCLUDED, TOTALS, FLAGGED = "excluded", "totals", "rows flagged as contaminants or decoys"
ABOUT_SAMPLES, CONSTANT = "columns that describe the samples", "the same in every sample"
ONE_VALUE = "one value and blanks (fill the blanks with 0 if they mean 'no')"
DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3})\3(\d\d){1,2})([ T].*)?"
)
DIGITS = r"\d+([.,]\d{3})*([.,]\d*)?"  # which a version, such as 1.26.4, is not
ALMOST_NUMBER = re.compile(
    r"[<>~($\u00a3\u20ac\u2264\u2265]?=? ?[-+]?" + DIGITS + r" ?[-%*)\u20ac]?"
)
DATE_NAME = re.compile(r"(.*[\W_])?date([\W_].*)?|((patient|subject)[\W_]*)?dob", re.I)
GRADE = re.compile(r"\d[A-Za-z]\d?|\d+ ?\+|\d+ ?[-\u2013] ?\d+")  # 2b, 3+ or 30-39
OPEN_BAND = re.compile(r"[<>\u2264\u2265]=? ?\d+")
PEDIGREE = ("FID", "IID", "PAT", "MAT")  # in PLINK's files: the family, the person and the parents
LEAST_DATE = 10_000  # a year, or a share of one, is less
FEW_LEVELS, FEWEST_ROWS_A_LEVEL = 10, 5
FEWEST_ROWS, ROWS_PROBED = 8, 50
MOST_COUNTERS = 3  # any more are ranks, and so features


def of_text(grid: Grid) -> dict[int, str]:
    """Which columns hold text or dates. Any other with text holds numbers, and a stray word."""
    found = {j: TEXT if j in grid.categorical else _kind_of_text(grid, j) for j in grid.with_text}
    return {j: kind for j, kind in found.items() if kind}


def _kind_of_text(grid: Grid, column: int) -> str | None:
    words = grid.words[grid.codes[grid.text_rows(column), column]]
    numbers = grid.numbers[:, column][~np.isnan(grid.numbers[:, column])]
    probed = words[:: len(words) // 300 + 1]
    if len(words) > len(numbers) and _share(DATE, probed) > 0.5:
        return DATES
    if _are_grades(probed, numbers):
        return TEXT
    numeric = len(numbers) + len(words) * _share(ALMOST_NUMBER, probed)
    below_detection = len(set(probed)) <= 2 and len(numbers) > 0  # mostly "ND", say
    return None if below_detection or 2 * numeric >= len(words) + len(numbers) else TEXT


def _are_grades(words: np.ndarray, numbers: np.ndarray) -> bool:
    """Beside plain numbers, `<5` alone is a limit of detection and no band."""
    if not np.isin(numbers, range(10)).all():
        return False
    grades = [word for word in words if not OPEN_BAND.fullmatch(word)]
    is_limit = not grades and len(numbers) > 0
    return not is_limit and all(map(GRADE.fullmatch, grades))


def is_category(grid: Grid, column: int) -> bool:
    """Its levels recur, as ids and remarks do not."""
    levels = [n for cell, n in Counter(grid.text(column)).items() if cell not in NO_LABEL]
    filled = sum(levels)
    has_missing = filled < len(grid)
    most = max(filled / FEWEST_ROWS_A_LEVEL, min(FEW_LEVELS, filled / 2))
    return len(levels) + has_missing >= 2 and len(levels) <= most


def stray_text(grid: Grid, column: int, name: str) -> ValueError:
    rows = grid.text_rows(column)
    word = grid.words[grid.codes[rows[0], column]]
    cell = f"{quoted(word)} at {grid.place(rows[0])}"
    if EITHER_MARK.fullmatch(word):
        mark, other = ",." if "," in word else ".,"
        return ValueError(
            f"{grid.noun} {quoted(name)} has {cell}, which can be read in two ways. Give "
            f"{parameter('decimal', mark)} if '{mark}' is the decimal mark, or "
            f"{parameter('decimal', other)} if it separates thousands."
        )
    return ValueError(
        f"{grid.noun} {quoted(name)} holds numbers, but {cell} is not a plain one "
        f"({counted(len(rows), 'such cell')}). Correct the file, or give "
        f"{parameter('missing', word)} if it means that there is no value, or "
        f"{parameter('exclude', name)}."
    )


def ids(grid: Grid) -> list[int]:
    """Fractions can be ids, as 309.1 is, but also the level of a protein called Smad_ID."""
    named = grid.headed(ID_NAME)
    if PEDIGREE[1] in grid.names[:2]:
        named += [j for j, name in enumerate(grid.names[:4]) if name.lstrip("#") in PEDIGREE]
    surely = {*grid.headed(SAMPLE_NAME), *([0] if grid.names[0] else [])}
    named = [j for j in named if j in surely or is_whole(grid.numbers[:, j]).all()]
    if grid.is_turned:  # rows of ids stand above or below the genes, not among them
        return [j for j in named if grid.names[j] and min(j, len(grid.names) - j) < ROWS_PROBED]
    least, most = (end.reduce(grid.numbers[:ROWS_PROBED]) for end in (np.fmin, np.fmax))
    too_long = np.flatnonzero((most >= EXACT_BELOW) & (most / 10 < least)).tolist()
    return [*named, *range(grid.index_columns), *too_long, *_counters(grid.numbers)]


def named_as_dates(grid: Grid) -> list[int]:
    """Spreadsheets keep dates as numbers of days."""
    named = {j: grid.numbers[:, j] for j in grid.headed(DATE_NAME)}
    return [j for j, days in named.items() if is_whole(days).all() or np.nanmax(days) >= LEAST_DATE]


def _counters(numbers: np.ndarray) -> list[int]:
    """Columns that number the rows. In a file that was ever sorted by class, they leak it."""
    probed = np.sort(numbers[:ROWS_PROBED], axis=0)
    likely = is_whole(probed).all(axis=0) & (probed[1:] != probed[:-1]).all(axis=0)
    likely &= np.isfinite(probed[0])
    found = [j for j in np.flatnonzero(likely).tolist() if _counts_rows(numbers[:, j])]
    return found if len(found) <= MOST_COUNTERS else [j for j in found if _is_sorted(numbers[:, j])]


def uninformative(grid: Grid) -> dict[int, str]:
    """Columns that imputation would make constant."""
    incomplete = np.flatnonzero(np.isnan(grid.numbers).any(axis=0))
    values = grid.numbers[:, incomplete]
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    empty, constant = incomplete[np.isnan(least)].tolist(), incomplete[least == most].tolist()
    return dict.fromkeys(empty, EMPTY) | dict.fromkeys(constant, ONE_VALUE)


def bookkeeping(grid: Grid, columns: Iterable[int]) -> list[int]:
    """Those of the columns that come before the first measurement, and hold one number."""
    if len(grid) < FEWEST_ROWS:
        return []
    return [*takewhile(lambda j: grid.numbers[0, j] and np.ptp(grid.numbers[:, j]) == 0, columns)]


def _counts_rows(values: np.ndarray) -> bool:
    """Measured counts that lay this close together would repeat, unless there are few rows."""
    values = values[np.isfinite(values)]
    steps = np.diff(np.sort(values))
    if len(values) < FEWEST_ROWS or not steps.all() or not is_whole(values).all():
        return False
    in_order = _is_sorted(values)
    if in_order and np.ptp(steps) == 0:
        return True
    return bool(np.mean(steps == 1) >= (0.5 if in_order or len(values) >= 40 else 0.9))


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _share(pattern: re.Pattern[str], words: np.ndarray) -> float:
    return sum(pattern.fullmatch(word) is not None for word in words) / len(words)
