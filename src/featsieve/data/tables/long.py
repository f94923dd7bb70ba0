"""Long tables, which have a row for each sample and feature."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from featsieve.checks.counts import behaves_as_counts
from featsieve.data.aliases import by_merit, second_names
from featsieve.data.contents import Contents
from featsieve.data.ids import best_match
from featsieve.data.labels import folded
from featsieve.data.names import find, locate
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME
from featsieve.data.tables import kinds
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.messages import listed, parameter, quoted

FEATURE = re.compile(rf"{GENE_NAME.pattern}|assay|olinkid|analyte|variable|(bio)?marker", re.I)
SAMPLE = re.compile(r"(r\.)?(sample|run|file|cell)[\W_]*(id|name)?", re.I)
# From the value that is most fit to compare between samples.
VALUES = (
    re.compile(r"pg\.maxlfq", re.I),
    re.compile(r"npx|value|pg\.quantity", re.I),
    re.compile(
        r"(log2?[\W_]*)?(intensity|intensities|abundance|expression|counts?|concentration|quantity|area)",
        re.I,
    ),
)
ANNOTATIONS = "columns that describe the samples"
MOST_COLUMNS = 100
MOST_IN_RAREST = 10  # reads
FEWEST_UNNAMED_FEATURES = 10  # any fewer could be visits or conditions


@dataclass(frozen=True)
class Layout:
    """The positions of the three columns."""

    sample: int
    feature: int
    value: int


def long_layout(grid: Grid, request: Request) -> Layout | None:
    """A table is long if samples and features cross in it, and the labels go with the samples."""
    is_asked = bool(request.feature_column or request.value_column)
    asked = [
        find(name, grid.names) for name in (request.feature_column, request.value_column) if name
    ]
    if None in asked and request.is_one_of_several:
        return None
    if not is_asked and (request.samples_in or len(grid.names) > MOST_COLUMNS):
        return None
    for sample in _sample_columns(grid, request):
        samples = _codes(grid, sample)
        if not is_asked and not _could_be_samples(grid, samples, request):
            continue
        for feature in _feature_columns(grid, request):
            if feature == sample:
                continue
            value = _value_column(grid, samples, feature, request)
            if value is not None and value != sample:
                return Layout(sample, feature, value)
    if is_asked:
        raise ValueError(
            "Cannot tell which columns of the long table hold the samples, the features and the "
            f"values. Name them with {parameter('id_column')}, {parameter('feature_column')} and "
            f"{parameter('value_column')}."
        )
    return None


def samples_in_long(
    grid: Grid, layout: Layout, request: Request, sheet: pd.DataFrame | None
) -> Contents:
    """A column with one value a sample describes it. One with a value a feature may name it."""
    conditions = [c for c in request.conditions if find(c.column, grid.names) is not None]
    notes = []
    for condition in conditions:
        met = condition.met_by(grid.column(locate(condition.column, grid.names)))
        if not met.any():
            raise ValueError(f"No row is left by {parameter('where', str(condition))}.")
        notes.append(f"Kept the {met.sum():,} of {len(met):,} rows where {condition}.")
        grid = grid.with_rows(np.flatnonzero(met))
    samples, features = _codes(grid, layout.sample), _codes(grid, layout.feature)
    ids = grid.text(layout.sample, _firsts(samples))
    # Controls recur on every plate, and the sheet does not list them.
    is_used = (
        np.ones(len(ids), bool) if sheet is None else best_match(sheet, ids, request).rows >= 0
    )
    _require_one_value(grid, layout, samples * (features.max() + 1) + features, is_used[samples])
    others = [j for j in range(len(grid.names)) if j not in (layout.feature, layout.value)]
    facts = [j for j in others if _follows(grid, j, samples)]
    for name in request.descriptors:
        if (column := find(name, grid.names)) is not None and column not in facts:
            row = _strays(grid, column, samples)[:1]
            raise ValueError(
                f"{quoted(name)} has several values for {quoted(grid.text(layout.sample, row)[0])} "
                f"in the long table, as at {grid.place(row[0])}. Correct it, or give "
                f"{parameter('samples_in', 'rows')} if each row is a sample."
            )
    firsts = _firsts(features)
    names = [grid.text(layout.feature, firsts)]
    names += [
        grid.text(j, firsts)
        for j in by_merit(grid.names)
        if j in others and _follows(grid, j, features)
    ]
    absent = np.nan
    if _omits_zeros(grid, layout, samples, features):
        absent = 0
        notes.append("The values are counts and none is 0, so a pair without a row is read as 0.")
    wide = replace(
        grid,
        names=[*(grid.names[j] for j in facts), *names[0]],
        aliases=_padded(len(facts), second_names(names[0], names[1:])),
        numbers=_pivoted(grid.numbers, absent, facts, layout.value, samples, features),
        codes=_pivoted(grid.codes, 0, facts, layout.value, samples, features),
        categorical=frozenset(k for k, j in enumerate(facts) if j in grid.categorical),
        place=ids.__getitem__,
        noun="Feature",
        index_columns=0,
    )
    sample, feature, value = (quoted(grid.names[j]) for j in vars(layout).values())
    note = (
        f"The table is long, with samples in {sample}, features in {feature} and values in {value}."
    )
    known = dict.fromkeys(range(len(facts)), ANNOTATIONS)
    contents = samples_in_rows(wide, request, ids=facts.index(layout.sample), known=known)
    return replace(contents, conditions_met=conditions, notes=[note, *notes, *contents.notes])


def _sample_columns(grid: Grid, request: Request) -> list[int]:
    if request.id_column and (asked := find(request.id_column, grid.names)) is not None:
        return [asked]
    found = [
        j
        for usual in (SAMPLE, ID_NAME)
        for j, name in enumerate(grid.names)
        if usual.fullmatch(name)
    ]
    found += [j for j in grid.with_text if j <= 1]
    labels = {find(name, grid.names) for name in request.targets}
    return [
        j for j in dict.fromkeys(found) if j not in labels and not FEATURE.fullmatch(grid.names[j])
    ]


def _could_be_samples(grid: Grid, samples: np.ndarray, request: Request) -> bool:
    if not 2 <= samples.max() + 1 <= len(grid) / 2:
        return False
    labels = [find(name, grid.names) for name in request.targets]
    mixed = [len(set(samples[_strays(grid, j, samples)])) for j in labels if j is not None]
    return bool(max(mixed, default=0) <= samples.max() / 4)


def _feature_columns(grid: Grid, request: Request) -> list[int]:
    """Those headed as features are, with the names that people know first. Then any other text."""
    if request.feature_column:
        return [locate(request.feature_column, grid.names)]
    headed = [j for j, name in enumerate(grid.names) if FEATURE.fullmatch(name)]
    headed = [j for j in headed if j in grid.with_text or grid.names[j].lower().endswith("id")]
    text = [j for j in grid.with_text if kinds.kind_of_text(grid, j) == kinds.TEXT]
    found = [*(j for j in by_merit(grid.names) if j in headed), *headed, *text]
    asked = {find(name, grid.names) for name in request.descriptors}
    return [j for j in dict.fromkeys(found) if j not in asked]


def _value_column(grid: Grid, samples: np.ndarray, feature: int, request: Request) -> int | None:
    """The column that varies with both sample and feature, if the two cross."""
    features = _codes(grid, feature)
    pairs = samples * (features.max() + 1) + features
    if not request.feature_column and not _cross(grid, feature, samples, features, pairs):
        return None
    if request.value_column:
        return locate(request.value_column, grid.names)
    varying = [
        j
        for j in range(len(grid.names))
        if not (j in grid.with_text and kinds.kind_of_text(grid, j))
        and not ID_NAME.fullmatch(grid.names[j])
        and not (_follows(grid, j, samples) or _follows(grid, j, features))
    ]
    is_headed = request.feature_column or FEATURE.fullmatch(grid.names[feature])
    is_bare = request.has_sheet and len(grid.names) == len(fields(Layout))
    are_many = features.max() + 1 >= FEWEST_UNNAMED_FEATURES
    if len(varying) == 1 and (is_headed or is_bare or are_many):
        return varying[0]
    if not varying or not is_headed:
        return None
    for usual in VALUES:
        if len(found := [j for j in varying if usual.fullmatch(grid.names[j])]) == 1:
            return found[0]
    raise ValueError(
        f"The table looks long, with features in {quoted(grid.names[feature])}. Choose the values "
        f"among {listed(grid.names[j] for j in varying)} with {parameter('value_column')}, or give "
        f"{parameter('samples_in', 'rows')} if each row is a sample."
    )


def _cross(
    grid: Grid, feature: int, samples: np.ndarray, features: np.ndarray, pairs: np.ndarray
) -> bool:
    """Each feature recurs, and few pairs do. Under an unknown heading, none does."""
    n_pairs, n_features = len(pd.unique(pairs)), features.max() + 1
    if n_pairs < 2 * max(n_features, samples.max() + 1) or _has_finer_names(
        grid, feature, features
    ):
        return False
    if FEATURE.fullmatch(grid.names[feature]):
        return bool(n_features >= FEWEST_UNNAMED_FEATURES or n_pairs > 0.9 * len(grid))
    is_full = n_pairs > 0.9 * n_features * (samples.max() + 1)
    return bool(n_pairs == len(grid) and (is_full or len(grid.names) == len(fields(Layout))))


def _has_finer_names(grid: Grid, feature: int, features: np.ndarray) -> bool:
    """One protein may be measured by two assays, each with an id of its own."""
    rivals = [j for j, name in enumerate(grid.names) if j != feature and FEATURE.fullmatch(name)]
    finer = [codes for j in rivals if (codes := _codes(grid, j)).max() > features.max()]
    return any(_follows(grid, feature, codes) for codes in finer)


def _require_one_value(grid: Grid, layout: Layout, pairs: np.ndarray, is_used: np.ndarray) -> None:
    pairs = pd.factorize(pairs)[0]
    values, firsts = _codes(grid, layout.value), _firsts(pairs)[pairs]
    if len(clashes := np.flatnonzero(is_used & (values != values[firsts]))):
        row = clashes[0]
        sample, feature = (grid.text(j, clashes[:1])[0] for j in (layout.sample, layout.feature))
        raise ValueError(
            f"The long table has two values of {quoted(feature)} for {quoted(sample)}, at "
            f"{grid.place(firsts[row])} and {grid.place(row)}. Leave some rows out with "
            f"{parameter('where')}, or name columns that tell them apart with "
            f"{parameter('id_column')} or {parameter('feature_column')}."
        )


def _omits_zeros(grid: Grid, layout: Layout, samples: np.ndarray, features: np.ndarray) -> bool:
    """Tables of taxa list only what was seen, down to a few reads."""
    table = _pivoted(grid.numbers, 0, [], layout.value, samples, features)
    counts = grid.numbers[:, layout.value]
    is_from_one = 0 < counts.min() <= MOST_IN_RAREST
    return bool(is_from_one and not table.all() and behaves_as_counts(table))


def _pivoted(
    cells: np.ndarray,
    gap: float,
    facts: list[int],
    value: int,
    samples: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    wide = np.full((samples.max() + 1, len(facts) + features.max() + 1), gap, cells.dtype)
    wide[:, : len(facts)] = cells[_firsts(samples)][:, facts]
    wide[samples, len(facts) + features] = cells[:, value]
    return wide


def _padded(n_facts: int, aliases: list[str]) -> list[str]:
    return [""] * n_facts + aliases if aliases else []


def _composed(word: str) -> str:
    return normalize("NFC", word)


def _codes(grid: Grid, column: int, spelling: Callable[[str], str] = _composed) -> np.ndarray:
    """Numbers from 0, in order of appearance, that are equal where the cells are."""
    spelled, used = pd.factorize(grid.codes[:, column])
    words = pd.factorize(np.array([*map(spelling, grid.words[used])], dtype=object))[0][spelled]
    numbers = pd.factorize(grid.numbers[:, column])[0]
    return pd.factorize(np.where(grid.codes[:, column] > 0, -2 - words, numbers))[0]


def _firsts(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~pd.Index(codes).duplicated())


def _strays(grid: Grid, column: int, groups: np.ndarray) -> np.ndarray:
    """The rows whose cell differs from the first of their group."""
    codes = _codes(grid, column, folded)
    return np.flatnonzero(codes != codes[_firsts(groups)[groups]])


def _follows(grid: Grid, column: int, groups: np.ndarray) -> bool:
    """Whether the column has one value in each group."""
    return not len(_strays(grid, column, groups))
