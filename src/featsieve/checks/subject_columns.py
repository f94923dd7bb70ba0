"""Columns, and parts of ids, that name the subject from whom several samples came."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featsieve.checks.groups import joined, pairs_within
from featsieve.checks.sketch import MOST_PAIRS, Sketch
from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray
from featsieve.messages import quoted

FEWEST_SUBJECTS, FEWEST_EVIDENT, FEWEST_IN_CLASS = 6, 5, 3
LEAST_LIKENESS, LEAST_EVIDENCE = 0.01, 4  # a correlation, and its standard errors
# The more rows a value has, the more it may be a batch or a trait, and the more it must fix the
# target. Pairs of: rows a value, at most; sharing of the target, at least.
SHARING = ((5, -np.inf), (20, 0.3), (np.inf, 0.9))
# Cell types hold the target too, but their cells are far more alike than a donor's are.
CELL_TYPES = re.compile(r"(?i)cluster|leiden|louvain|type|class|annot|ident$|label|lineage|_res\.")
NAMED_SUBJECT = re.compile(
    r"(?i)(patient|subject|donor|individual|participant|person|mouse|animal)"
    r"[\W_]*(id|no\.?|nr\.?|num|number|code|name)?"
)
NAMED_NUMBER = re.compile(r"(ID|NO|NUM|\b[a-z]id|subjid|[\W_](?i:no|nr|num)|(?i:number))$")
FIELD, RUN = r"[^\W_]++", r"(?:[^\W\d_]++|(?<!\d)\d++)"  # between separators; letters or digits
DECIMAL = re.compile(r"-?\d+(\.(?!0\d$)\d\d+)?")
MOST_PARTS = 8
MOST_UNNAMED = 20  # replicates of one subject


class Subjects(NamedTuple):
    """Each row's subject, as `groups_from` would read it from this column with this pattern."""

    groups: HostArray
    column: str
    pattern: str | None = None
    example: str = ""
    evident: bool = False  # from the column's name or the ids' form, whatever the values show

    @property
    def source(self) -> str:
        return self.example or f"column {quoted(self.column)}"


def subjects_in(facts: pd.DataFrame, sketch: Sketch) -> list[Subjects]:
    """The columns or parts of ids whose rows are alike and share their target, the clearest first.

    The groups of each hold those of the ones before it, as a family holds its members.
    """
    scored = [(_evidence(found.groups, sketch), found) for found in _candidates(facts, sketch)]
    accepted: list[Subjects] = []
    for evidence, found in sorted(scored, key=lambda pair: (-pair[0], bool(pair[1].pattern))):
        if not accepted:
            if evidence >= LEAST_EVIDENCE or found.evident:
                accepted.append(found)
        elif _evidence(found.groups, sketch, accepted[-1].groups) >= LEAST_EVIDENCE:
            wider = joined(accepted[-1].groups, pairs_within(found.groups))
            if _can_be_held_out(wider, sketch):
                accepted.append(found._replace(groups=wider))
    return accepted


def subjects_by_position(sketch: Sketch) -> list[Subjects]:
    """Replicates without an id: side by side, or at the same place in each block of rows."""
    rows, found = np.arange(len(sketch)), []
    for size in range(2, MOST_UNNAMED + 1):
        if len(rows) % size:
            continue
        blocks = f"their place in {size} blocks of rows"
        found.append(Subjects(rows // size, "", example=f"their order, {size} rows at a time"))
        found.append(Subjects(rows % (len(rows) // size), "", example=blocks))
    found = [one for one in found if _stand_apart(one.groups, sketch)]
    return sorted(found, key=lambda one: _evidence(one.groups, sketch))[-1:]


def _stand_apart(groups: HostArray, sketch: Sketch) -> bool:
    """Whether a group shares its target and is alike, and the next rows are not, as in a batch."""
    first, second = (rows[:MOST_PAIRS] for rows in pairs_within(groups))
    if sketch.sharing(first, second) < SHARING[-1][1]:
        return False
    ends = np.flatnonzero(np.diff(groups))[:MOST_PAIRS]
    within, across = sketch.likeness(first, second), sketch.likeness(ends, ends + 1)
    error = sketch.chance_spread / len(across) ** 0.5
    is_apart = across.mean() < min(within.mean() / 2, within.mean() - 3 * error)
    return _evidence(groups, sketch) >= LEAST_EVIDENCE and bool(is_apart)


def may_be_id(cells: pd.Series) -> bool:
    """Whether these numbers are serial, or codes of one length, or named as an id."""
    levels, sizes = np.unique(cells, return_counts=True)
    if np.isnan(levels).any() or not FEWEST_SUBJECTS <= len(levels) <= 0.9 * len(cells):
        return False
    serial = np.ptp(levels) < 1.25 * len(levels) and sizes.std() < 0.6 * sizes.mean()
    is_code = levels[0] >= 10_000 and levels[-1] < 10 * levels[0]
    return bool(serial or is_code or NAMED_NUMBER.search(str(cells.name)))


def marks_subjects(cells: pd.Series, sketch: Sketch) -> bool:
    return _evidence(_codes(cells), sketch) >= LEAST_EVIDENCE and not _is_trait(
        cells.to_numpy(), sketch
    )


def _is_trait(column: HostArray, sketch: Sketch) -> bool:
    """Whether rows of the next value are nearly as alike as rows of one value, as with an age."""
    if np.bincount(codes := _codes(column)).max() > len(column) / FEWEST_SUBJECTS * 1.5:
        return True  # a limit of detection, or a filled-in value
    first, second = (rows[:MOST_PAIRS] for rows in pairs_within(codes))
    firsts = np.unique(column, return_index=True)[1][:MOST_PAIRS]
    if not len(first) or len(firsts) < 2:
        return True
    of_next_values = sketch.likeness(firsts[:-1], firsts[1:]).mean()
    return bool(of_next_values > sketch.likeness(first, second).mean() / 2)


def _candidates(facts: pd.DataFrame, sketch: Sketch) -> Iterator[Subjects]:
    for title, cells in facts.items():
        name, codes = str(title), _codes(cells)
        large = len(codes) > SHARING[1][0] * (codes.max() + 1)
        if large and CELL_TYPES.search(name):
            continue
        if NAMED_SUBJECT.fullmatch(name) and codes.max() + 1 < len(codes):
            yield Subjects(codes, name, evident=_outnumber_classes(codes, sketch))
        elif cells.dtype.kind not in "iuf" or not _is_trait(cells.to_numpy(float), sketch):
            yield Subjects(codes, name)
        if cells.dtype.kind == "O" and not large and cells.notna().all():
            yield from _parts(name, cells.astype(str).tolist(), sketch)


def _parts(column: str, ids: list[str], sketch: Sketch) -> Iterator[Subjects]:
    """Each word or number of the ids, and all that comes before or after it."""
    size = max(200, int(8 * len(ids) ** 0.5))  # enough to hold some subjects twice
    tried = [ids[row] for row in np.sort(np.random.default_rng(0).permutation(len(ids))[:size])]
    if sum(DECIMAL.fullmatch(id_) is not None for id_ in tried) > len(tried) / 2:
        return
    seen = {tuple(tried)}
    for pattern in _patterns(tried):
        shown = _captured(pattern, tried)
        if not FEWEST_EVIDENT <= len(set(shown)) < len(shown) or tuple(shown) in seen:
            continue
        seen.add(tuple(shown))
        codes = _codes(np.array(_captured(pattern, ids), dtype=object))
        part, whole = next(pair for pair in zip(shown, tried, strict=True) if pair[0] != pair[1])
        example = f"the part {quoted(part)} of ids such as {quoted(whole)}"
        # The ids of replicates end in one of a few marks, which start again with each subject.
        endings = {id_.removeprefix(part) for id_, part in zip(tried, shown, strict=True)}
        evident = 1 < len(endings) <= SHARING[0][0] and codes.max() < 0.6 * len(ids)
        evident = evident and len(set(ids)) == len(ids) and _outnumber_classes(codes, sketch)
        yield Subjects(codes, column, f"^{pattern}", example, evident)


def _patterns(ids: list[str]) -> Iterator[str]:
    yield "(.+)_"
    for part in (FIELD, RUN):
        yield rf"(.+?)[\W_]*+{part}$"
        count = min(MOST_PARTS, *(len(re.findall(part, id_)) for id_ in ids))
        for skipped in range(count):
            before = rf"(?:[\W_]*+{part}){{{skipped}}}[\W_]*+"
            yield from (f"({before}{part})", f"{before}({part})", f"{before}(.+)")


def _captured(pattern: str, ids: list[str]) -> list[str]:
    matches = map(re.compile(pattern).match, ids)
    return [match[1] if match else id_ for id_, match in zip(ids, matches, strict=True)]


def _codes(cells: Any) -> HostArray:
    """A row without a value is a subject of its own."""
    codes = pd.factorize(cells)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes


def _evidence(groups: HostArray, sketch: Sketch, known: HostArray | None = None) -> float:
    """By how many standard errors the rows of a group are alike, or 0 if it is no subject."""
    sizes = np.bincount(groups)
    if sizes.max() < 2 or not sketch.values.size or not _can_be_held_out(groups, sketch):
        return 0
    first, second = pairs_within(groups)
    new = np.arange(len(first)) if known is None else np.flatnonzero(known[first] != known[second])
    if not len(taken := new[spread(len(new), MOST_PAIRS)]):
        return 0
    first, second = first[taken], second[taken]
    usual_size = np.median(sizes[groups[first]])
    needed = next(sharing for size, sharing in SHARING if usual_size <= size)
    if np.mean(sizes[groups] > 1) < 0.5:  # a few equal values may well be chance
        needed = SHARING[-1][1]
    if sketch.sharing(first, second) < needed:
        return 0
    likeness = float(sketch.likeness(first, second).mean())
    return likeness * len(first) ** 0.5 / sketch.chance_spread if likeness > LEAST_LIKENESS else 0


def _outnumber_classes(groups: HostArray, sketch: Sketch) -> bool:
    return bool(groups.max() >= 2 and sketch.groups_per_class(groups) >= 2)


def _can_be_held_out(groups: HostArray, sketch: Sketch) -> bool:
    """Not if the groups are few, or little more than the classes."""
    enough = groups.max() + 1 >= FEWEST_SUBJECTS
    return bool(enough and sketch.groups_per_class(groups) >= FEWEST_IN_CLASS)
