"""Finding samples in a sheet by their ids, which may stand inside longer names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from featsieve.data.matching import matched
from featsieve.data.names import find, plain
from featsieve.data.request import Request
from featsieve.data.spellings import ID_NAME, texts
from featsieve.messages import listed, parameter, quoted

WORD = re.compile(r"[^\W_]+")
MARK = re.compile(r"[\W_]")
GLUED = re.compile(r"(?<=[^\W_])(?=Aligned|ReadsPerGene)")  # STAR adds these to a sample's name
MOST_WORDS = 30  # any more are prose
NAMES_PROBED = 500
FEWEST_REPEATED_IDS = 10  # any fewer could be classes


@dataclass(frozen=True)
class Match:
    """The sheet's column of ids, and each name's row in it or -1."""

    key: str
    rows: np.ndarray
    is_partial: bool = False  # one side's ids stand inside the other's

    @property
    def size(self) -> int:
        return len(np.unique(self.rows[self.rows >= 0]))


def best_match(sheet: pd.DataFrame, names: Sequence[str], request: Request) -> Match:
    """The column that holds most of the names."""
    keys = list(sheet.columns)
    if request.id_column is not None and (asked := find(request.id_column, keys)) is not None:
        keys = [keys[asked]]
    best, *rivals = _best_matches({key: texts(sheet[key]) for key in keys}, names)
    for rival in (rival for rival in rivals if not np.array_equal(rival.rows, best.rows)):
        raise ValueError(
            f"The sample ids are in both {quoted(best.key)} and {quoted(rival.key)} of the "
            f"sample sheet, in different rows. Choose with {parameter('id_column')}."
        )
    return best


def listed_share(sheet: pd.DataFrame, names: Sequence[str]) -> float:
    """The share of the names that the sheet has. A part of a name counts half."""
    columns = {str(key): cells for key in sheet if _are_ids(cells := texts(sheet[key]))}
    if not columns or not (probe := names[:: len(names) // NAMES_PROBED + 1]):
        return 0
    match = _best_matches(columns, probe)[0]
    return float(np.mean(match.rows >= 0)) / (1 + match.is_partial)


def _best_matches(columns: dict[str, list[str]], names: Sequence[str]) -> list[Match]:
    """Parts of names count only if whole ones fail."""
    complete = [key for key, cells in columns.items() if set(names).issubset(cells)]
    whole = _largest([Match(key, matched(names, columns[key])) for key in complete or columns])
    if 2 * whole[0].size >= min(len(columns[whole[0].key]), len(names)):
        return whole
    partial = [_partial(key, cells, names) for key, cells in columns.items() if _are_ids(cells)]
    return _largest([*whole, *(match for match in partial if match.size > whole[0].size)])


def _are_ids(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) > min(len(filled) / 2, FEWEST_REPEATED_IDS)


def _largest(matches: list[Match]) -> list[Match]:
    most = max(match.size for match in matches)
    return [match for match in matches if match.size == most]


def _partial(key: str, cells: list[str], names: Sequence[str]) -> Match:
    """A bare number is looked for inside a name only if its column is headed as ids are."""
    inside = _held(names, cells, numbers=ID_NAME.fullmatch(key) is not None)
    holders = _held(cells, names, numbers=False)
    around = np.full(len(names), -1)
    held, rows, counts = np.unique(holders, return_index=True, return_counts=True)
    sole = (held >= 0) & (counts == 1)
    around[held[sole]] = rows[sole]
    return _largest([Match(key, inside, True), Match(key, around, True)])[0]


def _held(names: Sequence[str], ids: Sequence[str], *, numbers: bool) -> np.ndarray:
    """The id that each name holds, or -1. Of `P1` and `P1_2`, `P1_2.bam` holds the longer."""
    counts = Counter(map(_dotted, set(ids)))
    positions = {
        _dotted(id_): j
        for j, id_ in enumerate(ids)
        if counts[_dotted(id_)] == 1 and (numbers or not id_.isdigit())
    }
    held = np.full(len(names), -1)
    for j, name in enumerate(names):
        found = [part for part in _parts(_dotted(name)) if part in positions]
        longest = max(found, key=len, default="")
        if found and all(f".{part}." in f".{longest}." for part in found):
            held[j] = positions[longest]
    return held


def _dotted(name: str) -> str:
    return MARK.sub(".", GLUED.sub(".", name).casefold())


def _parts(name: str) -> Iterator[str]:
    """Every run of whole words short of them all, so that S1 is no part of S10 or of S1+."""
    words = list(WORD.finditer(name))
    if len(words) <= MOST_WORDS:
        for first, last in combinations_with_replacement(words, 2):
            if first is not words[0] or last is not words[-1]:
                yield name[first.start() : last.end()]


def one_name_a_row(match: Match, names: Sequence[str], block: str | None) -> Match:
    """Of several names that hold one id, those with the words of `block`."""
    if not match.is_partial or np.count_nonzero(match.rows >= 0) == match.size:
        return match
    rows = np.where([plain(block or "") in plain(name) for name in names], match.rows, -1)
    for row, count in Counter(rows[rows >= 0].tolist()).most_common(1):
        if count > 1:
            rivals = listed((quoted(names[j]) for j in np.flatnonzero(rows == row).tolist()), 4)
            raise ValueError(
                f"One id of the sample sheet stands in several names: {rivals}. Give the words "
                f"that the right ones share as {parameter('block')}, or list the whole names in "
                "the sample sheet."
            )
    return Match(match.key, rows, True)
