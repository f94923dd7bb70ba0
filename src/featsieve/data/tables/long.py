"""Long tables, which have a row for each sample and feature."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from featsieve.data.aliases import by_merit, second_names
from featsieve.data.contents import Contents
from featsieve.data.ids import best_match
from featsieve.data.labels import folded
from featsieve.data.matrices import is_whole
from featsieve.data.names import locate
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME
from featsieve.data.tables import kinds
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.messages import counted, listed, parameter, quoted

FEATURE = re.compile(
    rf"{GENE_NAME.pattern}|(assay|detector|analyte|primer|molecule)( name)?|target name|olinkid"
    r"|variable|(bio)?marker",
    re.I,
)
SAMPLE = re.compile(r"(r\.)?(sample|run|file|cell)[\W_]*(id|name)?|replicate name", re.I)
NAME = re.compile("name", re.I)
CYCLES = re.compile(r"(c[tqp\u0442]|crt)([\W_]*value)?", re.I)  # some write a Cyrillic t
AMOUNT = "intensity|intensities|abundance|expression|counts?|concentration|quantity|area"
# From the value that is most fit to compare between samples.
VALUES = (
    re.compile(r"pg\.maxlfq", re.I),
    CYCLES,
    re.compile(r"npx|value|pg\.quantity", re.I),
    re.compile(rf"(log2?[\W_]*|total )?({AMOUNT})", re.I),
)
# A column of features and a value that is theirs, as in `Genes Genes.MaxLFQ`.
OWN_VALUE = re.compile(r"(pg\.)?protein\.?groups? pg\..*|(\w+)(\.id)? \2\..*", re.I)
WELL = re.compile(r"well([\W_]*position)?", re.I)
REPLICATE = re.compile(r"(.*[\W_])?(rep(licate)?|well|plate|run|row|col(umn)?|pos).*", re.I)
ROLES = ("id_column", "feature_column", "value_column")
COMPOSED = partial(normalize, "NFC")
MOST_COLUMNS, MOST_REPLICATES, FEWEST_MEASUREMENTS = 100, 4, 3
MOST_IN_RAREST, LEAST_IN_COMMONEST = 10, 100  # reads
N_COMMONEST = 5  # features by which a later file is known to be of the same assay
FEWEST_UNNAMED_FEATURES = 10  # any fewer could be visits or conditions


class Roles(NamedTuple):
    """The positions of the three columns."""

    sample: int
    feature: int
    value: int


def long_roles(grid: Grid, request: Request) -> Roles | None:
    """A table is long if samples and features cross in it, and the labels go with the samples."""
    usual: dict[str, Any] = {role: request.among(role, grid.names) for role in ROLES}
    if usual["feature_column"] and usual["value_column"] and not request.samples_in:
        request = replace(request, **usual)
    asked = [name for name in (request.feature_column, request.value_column) if name]
    if request.is_one_of_several and len(grid.named(*asked)) < len(asked):
        return None
    if not asked and (request.samples_in or len(grid.names) > MOST_COLUMNS):
        return None
    text, labels = kinds.of_text(grid), grid.named(*request.targets)
    could_be_samples = [*grid.headed(SAMPLE, ID_NAME, NAME), *(j for j in grid.with_text if j <= 1)]
    could_be_samples = [j for j in could_be_samples if j not in (*labels, *grid.headed(FEATURE))]
    for sample in grid.named(request.id_column) or dict.fromkeys(could_be_samples):
        samples = _codes(grid, sample)
        mixed = max((len(set(samples[_strays(grid, j, samples)])) for j in labels), default=0)
        if not asked and (samples.max() + 1 > len(grid) / 2 or mixed > samples.max() / 4):
            continue
        candidates = [j for j in _feature_columns(grid, text, request) if j != sample]
        numeric = [j for j in range(len(grid.names)) if j not in (*text, *grid.headed(ID_NAME))]
        for feature in candidates:
            value = _value_column(grid, sample, feature, numeric, request)
            if value is None or value == sample:
                continue
            if request.usual("value_column") and not usual["value_column"]:
                raise ValueError(
                    f"The model was trained on {quoted(request.usual('value_column'))}, which this "
                    f"table lacks. If it holds the same under another name, such as "
                    f"{quoted(grid.names[value])}, give that as {parameter('value_column')}."
                )
            return Roles(sample, _owner(grid, samples, feature, candidates, value), value)
    if asked:
        raise ValueError(
            "Cannot tell which columns of the long table hold the samples, the features and the "
            f"values. Name them with {parameter('id_column')}, {parameter('feature_column')} and "
            f"{parameter('value_column')}."
        )
    return None


def samples_in_long(
    grid: Grid, roles: Roles, request: Request, sheet: pd.DataFrame | None
) -> Contents:
    """A column with one value a sample describes it. One with a value a feature may name it."""
    conditions = [c for c in request.conditions if grid.named(c.column)]
    notes = []
    for condition in conditions:
        met = condition.met_by(grid.column(locate(condition.column, grid.names)))
        if not met.any():
            raise ValueError(f"No row is left by {parameter('where', str(condition))}.")
        notes.append(f"Kept the {met.sum():,} of {len(met):,} rows where {condition}.")
        grid = grid.with_rows(np.flatnonzero(met))
    if 0 < len(named := np.flatnonzero([*map(bool, grid.text(roles.sample))])) < len(grid):
        notes.append(f"Skipped {counted(len(grid) - len(named), 'row')} without a sample.")
        grid = grid.with_rows(named)
    samples, features = _codes(grid, roles.sample), _codes(grid, roles.feature)
    ids = grid.text(roles.sample, _firsts(samples))
    # Controls recur on every plate, and the sheet does not list them.
    listed_rows = np.zeros(len(ids)) if sheet is None else best_match(sheet, ids, request).rows
    is_used = listed_rows[samples] >= 0
    values, codes = _one_value(grid, roles, _pairs(samples, features), is_used, notes)
    others = [j for j in range(len(grid.names)) if j not in (roles.feature, roles.value)]
    facts = [j for j in others if _follows(grid, j, samples)]
    for column in set(grid.named(*request.descriptors)) - set(facts):
        row = _strays(grid, column, samples)[0]
        raise ValueError(
            f"{quoted(grid.names[column])} has several values for {quoted(ids[samples[row]])} in "
            f"the long table, as at {grid.place(row)}. Correct it, or give "
            f"{parameter('samples_in', 'rows')} if each row is a sample."
        )
    firsts = _firsts(features)
    names = grid.text(roles.feature, firsts)
    naming = [j for j in by_merit(grid.names) if j in others and _follows(grid, j, features)]
    aliases = second_names(names, (grid.text(j, firsts) for j in naming))
    omits_zeros = request.absent_as_zero or _omits_zeros(values, len(names), len(ids))
    absent = request.usual("absent_pairs") or ("zero" if omits_zeros else "missing")
    if absent == "zero":
        notes.append("The table lists only what was seen, so a pair without a row is read as 0.")

    def pivoted(cells: np.ndarray, values: np.ndarray, blank: float) -> np.ndarray:
        wide = np.full((len(ids), len(facts) + len(names)), blank, cells.dtype)
        wide[:, : len(facts)] = cells[_firsts(samples)][:, facts]
        wide[samples, len(facts) + features] = values
        return wide

    wide = replace(
        grid,
        names=[*(grid.names[j] for j in facts), *names],
        aliases=[*[""] * len(facts), *aliases] if aliases else [],
        numbers=pivoted(grid.numbers, values, 0 if absent == "zero" else np.nan),
        codes=pivoted(grid.codes, codes, 0),
        categorical=frozenset(k for k, j in enumerate(facts) if j in grid.categorical),
        place=ids.__getitem__,
        noun="Feature",
        index_columns=0,
    )
    headings = [grid.names[j] for j in roles]
    note = "The table is long, with samples in {}, features in {} and values in {}."
    known = dict.fromkeys(range(len(facts)), kinds.ABOUT_SAMPLES)
    contents = samples_in_rows(wide, request, ids=facts.index(roles.sample), known=known)
    commonest = [names[j] for j in np.argsort(-np.bincount(features), kind="stable")[:N_COMMONEST]]
    return replace(
        contents,
        conditions_met=conditions,
        layout=dict(zip(ROLES, headings, strict=True), absent_pairs=absent, commonest=commonest),
        notes=[note.format(*map(quoted, headings)), *notes, *contents.notes],
    )


def _feature_columns(grid: Grid, text: dict[int, str], request: Request) -> list[int]:
    """Those headed as features are, with the names that people know first. Then any other text."""
    if request.feature_column:
        return [locate(request.feature_column, grid.names)]
    fitting = grid.headed(FEATURE)
    headed = [j for j in fitting if j in grid.with_text or grid.names[j].lower().endswith("id")]
    words = [j for j, kind in text.items() if kind == kinds.TEXT]
    found = [*(j for j in by_merit(grid.names) if j in headed), *headed, *words]
    return [j for j in dict.fromkeys(found) if j not in grid.named(*request.descriptors)]


def _value_column(
    grid: Grid, sample: int, feature: int, numeric: list[int], request: Request
) -> int | None:
    """The column that is headed as values are or varies with both, if sample and feature cross."""
    samples, features = _codes(grid, sample), _codes(grid, feature)
    n_samples, n_features = samples.max() + 1, features.max() + 1
    n_pairs = _pairs(samples, features).max() + 1
    is_qpcr = grid.names[feature].lower() == "target" and grid.headed(CYCLES)
    is_headed = request.feature_column or FEATURE.fullmatch(grid.names[feature]) or is_qpcr
    found = ([j for j in grid.headed(usual) if j in numeric] for usual in VALUES)
    headed = next((columns[0] for columns in found if len(columns) == 1), None)
    are_many, is_bare = n_features >= FEWEST_UNNAMED_FEATURES, len(grid.names) == len(ROLES)
    are_single = n_pairs == len(grid)
    is_full = n_pairs > max(0.9 * n_features * n_samples, len(grid) / (MOST_REPLICATES + 1))
    if is_headed and headed is not None and SAMPLE.fullmatch(grid.names[sample]):
        do_cross = n_pairs >= 2 * n_samples  # even in the file of one patient
    elif n_pairs < 2 * max(n_features, n_samples):
        do_cross = False
    elif is_headed:
        do_cross = is_full or are_many or n_pairs > 0.9 * len(grid) or headed is not None
    else:
        do_cross = is_full or (is_bare and are_single)
    if not do_cross and not request.feature_column:
        return None
    if request.value_column:
        return locate(request.value_column, grid.names)
    if is_headed and headed is not None and not _follows(grid, headed, samples):
        return headed
    varying = [
        j for j in numeric if not (_follows(grid, j, samples) or _follows(grid, j, features))
    ]
    is_sure = is_headed or (are_single and (are_many or (is_bare and request.has_sheet)))
    if len(varying) == 1 and is_sure:
        return varying[0]
    if not varying or (not is_headed and len(varying) >= FEWEST_MEASUREMENTS):
        return None
    raise ValueError(
        f"The table looks long, with features in {quoted(grid.names[feature])}. Choose the values "
        f"among {listed(grid.names[j] for j in varying)} with {parameter('value_column')}, or give "
        f"{parameter('samples_in', 'rows')} if each row is a sample."
    )


def _owner(grid: Grid, samples: np.ndarray, feature: int, candidates: list[int], value: int) -> int:
    """Whose values these are. One protein may have two assays, each with an id of its own."""
    own = [j for j in candidates if OWN_VALUE.fullmatch(f"{grid.names[j]} {grid.names[value]}")]
    rivals = own or [feature, *(j for j in candidates if FEATURE.fullmatch(grid.names[j]))]
    return min(rivals, key=lambda j: len(_strays(grid, value, _pairs(samples, _codes(grid, j)))))


def _one_value(
    grid: Grid, roles: Roles, pairs: np.ndarray, is_used: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The values' numbers and codes, which are the same in all rows of a sample and feature."""
    values, codes = grid.numbers[:, roles.value], grid.codes[:, roles.value]
    clashes = _strays(grid, roles.value, pairs)
    if not len(clashes := clashes[is_used[clashes]]):
        return values, codes
    # A time point or a dilution, unlike a flag on a few wells, divides nearly every pair.
    is_divided = (
        _codes(grid, j).max() < np.bincount(pairs).max()
        and len(set(pairs[_strays(grid, j, pairs)])) > 0.9 * len(set(pairs[clashes]))
        for j in set(range(len(grid.names))) - {roles.value, *grid.headed(REPLICATE)}
    )
    if (CYCLES.fullmatch(grid.names[roles.value]) or grid.headed(WELL)) and not any(is_divided):
        notes.append("Took the mean of each sample's replicate wells.")
        stray_text = pd.Series(codes * grid.is_text[codes]).groupby(pairs).transform("max")
        return pd.Series(values).groupby(pairs).transform("mean").to_numpy(), stray_text.to_numpy()
    sample, feature = (grid.text(j, clashes[:1])[0] for j in (roles.sample, roles.feature))
    raise ValueError(
        f"The long table has two values of {quoted(feature)} for {quoted(sample)}, at "
        f"{grid.place(_firsts(pairs)[pairs[clashes[0]]])} and {grid.place(clashes[0])}. Leave some "
        f"rows out with {parameter('where')}, or name columns that tell them apart with "
        f"{parameter('id_column')} or {parameter('feature_column')}."
    )


def _omits_zeros(values: np.ndarray, n_features: int, n_samples: int) -> bool:
    """Tables of taxa list only what was seen, from a few reads to very many."""
    is_sparse = n_features >= FEWEST_UNNAMED_FEATURES and len(values) < n_features * n_samples
    are_reads = 0 < values.min() <= MOST_IN_RAREST and values.max() >= LEAST_IN_COMMONEST
    return bool(is_sparse and are_reads and is_whole(values).all())


def _pairs(samples: np.ndarray, features: np.ndarray) -> np.ndarray:
    return pd.factorize(samples * (features.max() + 1) + features)[0]


def _codes(grid: Grid, column: int, spelling: Callable[[str], str] = COMPOSED) -> np.ndarray:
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
