"""Pairing the names of two files, whichever way R, pandas or Excel has mangled them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.names import plain
from featsieve.engine.tensors import on_host
from featsieve.messages import counted, listed

# Between two digits a separator stays, since 1-11 is not 11-1.
SEPARATOR = re.compile(r"(?<!\d)\.|\.(?!\d)")
ADDED_BY_R_OR_LOST_BY_EXCEL = re.compile(r"^x?0*(?=\d)")
ACCESSION = re.compile(r"(ENS[A-Z]+\d+|[NX][MRP]_\d+)(\.\d+)?")  # of Ensembl or RefSeq
NUMBERED_REPEAT = re.compile(r"(.+) \((\d+)\)")


def loose(name: str) -> str:
    """What all spellings of a name share. Different names, such as CD4+ and CD4-, can too."""
    dotted = re.sub(r"[\W_]+", ".", plain(name))
    return ADDED_BY_R_OR_LOST_BY_EXCEL.sub("", SEPARATOR.sub("", dotted))


def matched(wanted: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """Each wanted name's position, or -1. A mangled name matches if it has no rival."""
    positions = {name: j for j, name in enumerate(names) if name}
    if unmatched := set(wanted) - positions.keys():
        for name, spelling in _sole_pairs(unmatched, positions.keys() - set(wanted)):
            if f"{spelling}.1" not in positions or f"{name}.1" in wanted:  # R made two names one
                positions[name] = positions[spelling]
    return np.array([positions.get(name, -1) for name in wanted], dtype=int)


def matched_features(wanted: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """As `matched`, and knowing that our `A (1)` and `A (2)` are R's and pandas' `A` and `A.1`.

    An accession matches in another version, or in none, if it has no rival.
    """
    present = set(names)
    columns = matched([_as_others_number(name, present) for name in wanted], names)
    if (columns >= 0).all():
        return columns
    return np.where(columns >= 0, columns, matched(_unversioned(wanted), _unversioned(names)))


def _unversioned(names: Sequence[str]) -> list[str]:
    bare = [found[1] if (found := ACCESSION.fullmatch(name)) else "" for name in names]
    counts = Counter(bare)
    return [name if counts[name] == 1 else "" for name in bare]


def require_features(wanted: Sequence[str], names: Sequence[str]) -> np.ndarray:
    columns = matched_features(wanted, names)
    if absent := [name for name, column in zip(wanted, columns, strict=True) if column < 0]:
        raise ValueError(
            f"The table lacks {len(absent):,} of the {counted(len(wanted), 'feature')} needed: "
            f"{listed(absent, 20)}."
        )
    counts = Counter(names)
    if repeated := [names[column] for column in columns if counts[names[column]] > 1]:
        raise ValueError(f"The table repeats columns that are needed: {listed(repeated, 20)}.")
    return columns


def spelled_as(classes: Sequence[Any], labels: Any) -> Any:
    """The labels, with each that differs from one class only in case or spaces as that class."""
    alike = defaultdict(list)
    for known in classes:
        alike[plain(str(known))].append(known)
    labels = on_host(labels)
    column = pd.Series(np.ravel(np.asarray(labels, dtype=object)), dtype=object)
    spellings = {}
    for label in set(column.dropna()) - set(classes):
        candidates = alike[plain(str(label))]
        if len(candidates) == 1:
            spellings[label] = candidates[0]
    if not spellings:
        return labels
    return column.map(lambda label: spellings.get(label, label))


def _as_others_number(name: str, present: set[str]) -> str:
    if name in present or not (repeat := NUMBERED_REPEAT.fullmatch(name)):
        return name
    stem, earlier = repeat[1], int(repeat[2]) - 1
    if not {stem, f"{stem}.{earlier or 1}"} <= present:
        return name
    return f"{stem}.{earlier}" if earlier else stem


def _sole_pairs(wanted: set[str], spare: set[str]) -> list[tuple[str, str]]:
    similar = defaultdict(list)
    for name in spare:
        similar[loose(name)].append(name)
    similar.pop("", None)
    pairs = [(a, b) for a in wanted for b in similar[loose(a)] if _becomes(a, b) or _becomes(b, a)]
    uses = Counter(name for pair in pairs for name in pair)
    return [(a, b) for a, b in pairs if uses[a] == uses[b] == 1]


def _becomes(name: str, mangled: str) -> bool:
    """A space may be lost, and any mark may become R's dot, but no mark becomes another."""
    name, mangled = (
        ADDED_BY_R_OR_LOST_BY_EXCEL.sub("", plain(text).removeprefix("'"))
        for text in (name, mangled)
    )
    if name == mangled:
        return True
    parts = (c if c.isalnum() else "[ .]?" if c == " " else f"[.{re.escape(c)}]" for c in name)
    return re.fullmatch("".join(parts), mangled) is not None
