"""Sorting the columns of a table with one sample a row into features and the rest."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from featsieve.data.aliases import after_renaming, matched_by_either, named
from featsieve.data.contents import SAMPLE_ID, Contents
from featsieve.data.lists import Catalogue
from featsieve.data.matching import renamed
from featsieve.data.names import distinguished, find, repeats
from featsieve.data.request import Request
from featsieve.data.spellings import ID_NAME, SAMPLE_NAME
from featsieve.data.tables import kinds
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.text_features import values_of

UNDESCRIBING = (kinds.EMPTY, kinds.FLAGGED)


def samples_in_rows(
    grid: Grid, request: Request, *, ids: int | None = None, known: Mapping[int, str] | None = None
) -> Contents:
    """Whoever turned or pivoted the table may know its `ids`, and why columns are no features."""
    names = distinguished(grid.names)
    asked = _positions(request.descriptors, grid.names)
    if names != grid.names:
        asked |= _positions(request.descriptors, names)
    reasons = _reasons(grid, names, request, asked, known or {})
    features, feature_names, respelled = _features(grid, names, asked, reasons, request.only)
    values, levels = values_of(grid, features, names, request.missing)
    if not grid.is_turned:
        ids = _id_column(grid, reasons, request)
    aliases = after_renaming(names, feature_names, grid.aliases)
    if ids is not None and not grid.names[ids] and SAMPLE_ID not in names:
        names[ids] = SAMPLE_ID
    described = asked | _positions((c.column for c in request.conditions), names)
    described |= {j for j, reason in reasons.items() if reason not in UNDESCRIBING}
    described |= set(grid.with_text)
    return Contents(
        values=values,
        feature_names=[feature_names[j] for j in features.tolist()],
        aliases=[aliases[j] for j in features.tolist()] if aliases else [],
        levels=levels,
        descriptors=_descriptors(grid, names, sorted(described), ids),
        id_column=None if ids is None else names[ids],
        lines=grid.place,
        left_out=_left_out(grid, names, reasons, asked) if request.only is None else {},
        notes=[*grid.notes, *repeats(grid.names), *respelled],
    )


def _positions(wanted: Iterable[str], names: Sequence[str]) -> set[int]:
    return {j for name in wanted if (j := find(name, names)) is not None}


def _reasons(
    grid: Grid, names: list[str], request: Request, asked: set[int], known: Mapping[int, str]
) -> dict[int, str]:
    """Why each column that is no feature is none."""
    reasons = kinds.uninformative(grid)
    for column in grid.with_text:
        reasons.pop(column, None)
        if kind := kinds.kind_of_text(grid, column):
            reasons[column] = kind
    reasons |= known
    ids = [j for j in kinds.named_as_ids(grid) if grid.names[j] or not grid.is_turned]
    if not grid.is_turned:
        reasons |= dict.fromkeys(kinds.named_as_dates(grid), kinds.DATES)
        ids += [*range(grid.index_columns), *kinds.counters(grid.numbers), *kinds.long_ids(grid)]
    reasons |= {j: kinds.IDS for j in ids if reasons.get(j) != kinds.EMPTY}
    if not grid.is_turned:
        numeric = (j for j in range(len(names)) if j not in reasons and j not in asked)
        reasons |= dict.fromkeys(kinds.bookkeeping(grid, numeric), kinds.CONSTANT)
    if (request.targets or request.has_sheet) and not grid.is_turned:
        text = [j for j, reason in reasons.items() if reason == kinds.TEXT and j not in asked]
        for column in kinds.categories(grid, text, len(names) - len(reasons.keys() | asked)):
            del reasons[column]
    usual = matched_by_either(request.usual_features, names, grid.aliases).tolist()
    for column in {*named(request.keep, names, grid.aliases), *usual}:
        reasons.pop(column, None)
    excluded = _positions(request.exclude, names)
    if request.exclude:  # text among numbers stops the run before the features are sifted
        found, spared = map(
            partial(Catalogue(names, grid.aliases, None).search, "exclude"),
            (request.exclude, request.include),
        )
        excluded |= set(grid.with_text).intersection(np.setdiff1d(found.columns, spared.columns))
    return reasons | dict.fromkeys(excluded, kinds.EXCLUDED)


def _features(
    grid: Grid,
    names: list[str],
    asked: set[int],
    reasons: dict[int, str],
    only: Sequence[str] | None,
) -> tuple[np.ndarray, list[str], list[str]]:
    """The features' positions, every column's name as a feature, and notes."""
    if only is None:
        return np.delete(np.arange(len(names)), [*asked, *reasons]), names, []
    columns = matched_by_either(only, names, grid.aliases)
    return np.setdiff1d(columns, [-1]), *renamed(names, only, columns)


def _id_column(grid: Grid, reasons: dict[int, str], request: Request) -> int | None:
    """The column asked for; else the best of those that tell the rows apart or are named as ids."""
    if request.id_column and (asked := find(request.id_column, grid.names)) is not None:
        return asked
    merits = {}
    annotations = _positions(request.annotations, grid.names)
    for column in sorted(reasons.keys() - _positions(request.targets, grid.names)):
        if reasons[column] not in (kinds.IDS, kinds.TEXT, kinds.EXCLUDED):
            continue
        name, is_text = grid.names[column], column in grid.with_text
        is_named = bool(name and (ID_NAME.fullmatch(name) or column < grid.index_columns))
        is_distinct = len(set(grid.text(column))) == len(grid)
        is_spare = reasons[column] != kinds.EXCLUDED and column not in annotations
        if is_named or (is_distinct and (is_text or is_spare)):
            is_plain = is_text and (is_named or column <= 1)
            is_sample = SAMPLE_NAME.fullmatch(name) is not None
            merits[column] = is_distinct, is_plain, is_named, is_text, is_sample
    return max(merits, key=merits.__getitem__, default=None)


def _descriptors(grid: Grid, names: list[str], columns: list[int], ids: int | None) -> pd.DataFrame:
    found = {
        names[j]: pd.Series(grid.text(j), dtype=object) if j == ids else grid.column(j)
        for j in columns
    }
    return pd.DataFrame(found, index=pd.RangeIndex(len(grid)))


def _left_out(
    grid: Grid, names: list[str], reasons: dict[int, str], asked: set[int]
) -> dict[str, list[str]]:
    left_out: dict[str, list[str]] = {}
    for column in sorted(reasons.keys() - asked):
        is_padding = reasons[column] == kinds.EMPTY and not grid.names[column]
        if not is_padding:
            left_out.setdefault(reasons[column], []).append(names[column])
    return left_out
