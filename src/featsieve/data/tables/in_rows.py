"""Sorting the columns of a table with one sample a row into features and the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve.data.aliases import matched_by_either, named
from featsieve.data.contents import SAMPLE_ID, Contents
from featsieve.data.labels import tidied
from featsieve.data.levels import are_measurements
from featsieve.data.lists import Catalogue
from featsieve.data.matrices import part
from featsieve.data.names import distinguished, repeats
from featsieve.data.request import Request
from featsieve.data.spellings import ID_NAME, NO_LABEL, SAMPLE_NAME, as_text
from featsieve.data.tables import kinds
from featsieve.data.tables.grid import Grid
from featsieve.messages import parameter, quoted


def samples_in_rows(
    grid: Grid, request: Request, *, ids: int | None = None, known: Mapping[int, str] | None = None
) -> Contents:
    """Whoever turned or pivoted the table may know its `ids`, and why columns are no features."""
    names = distinguished(grid.names)
    numbered = replace(grid, names=names)
    asked = {*grid.named(*request.descriptors), *numbered.named(*request.descriptors)}
    text = kinds.of_text(grid)
    reasons = _reasons(grid, names, request, asked, text | dict(known or {}))
    features = np.delete(np.arange(len(names)), [*asked, *reasons])
    if request.only is not None:  # the other numbers stay for now, since a name may have rivals
        needed = matched_by_either(request.only, names, grid.aliases)
        features = np.union1d(np.setdiff1d(features, grid.with_text), needed[needed >= 0])
    values, levels = _values(grid, features, names, text, request.missing)
    if not grid.is_turned:
        ids = _id_column(grid, reasons, request)
    feature_names = [names[j] for j in features.tolist()]
    if ids is not None and not grid.names[ids] and SAMPLE_ID not in names:
        names[ids] = SAMPLE_ID
    described = {*asked, *grid.with_text, *grid.named(*(c.column for c in request.conditions))}
    described |= {j for j, reason in reasons.items() if reason not in (kinds.EMPTY, kinds.FLAGGED)}
    descriptors = {
        names[j]: pd.Series(grid.text(j), dtype=object) if j == ids else grid.column(j)
        for j in sorted(described)
    }
    is_padding = [j for j, reason in reasons.items() if reason == kinds.EMPTY and not grid.names[j]]
    return Contents(
        values=values,
        feature_names=feature_names,
        aliases=[grid.aliases[j] for j in features.tolist()] if grid.aliases else [],
        levels=levels,
        descriptors=pd.DataFrame(descriptors, index=pd.RangeIndex(len(grid))),
        id_column=None if ids is None else names[ids],
        lines=grid.place,
        notes=[*grid.notes, *repeats(grid.names)],
    ).leaving_out((names[j], reasons[j]) for j in sorted(reasons.keys() - {*asked, *is_padding}))


def _reasons(
    grid: Grid, names: list[str], request: Request, asked: set[int], known: dict[int, str]
) -> dict[int, str]:
    """Why each column that is no feature is none."""
    with_text = set(grid.with_text)
    reasons = {j: why for j, why in kinds.uninformative(grid).items() if j not in with_text} | known
    reasons |= {j: kinds.IDS for j in kinds.ids(grid) if reasons.get(j) != kinds.EMPTY}
    if not grid.is_turned:
        reasons |= dict.fromkeys(kinds.named_as_dates(grid), kinds.DATES)
        numeric = [j for j in range(len(names)) if j not in reasons and j not in asked]
        reasons |= dict.fromkeys(kinds.bookkeeping(grid, numeric), kinds.CONSTANT)
        text = [j for j, reason in reasons.items() if reason == kinds.TEXT and j not in asked]
        has_labels = request.targets or request.has_sheet
        found = [j for j in text if has_labels and kinds.is_category(grid, j)]
        # Among many measurements, a few categories are annotations.
        if not grid.aliases and not are_measurements(len(numeric), len(found)):
            reasons = {j: reason for j, reason in reasons.items() if j not in found}
    usual = matched_by_either(request.usual_features, names, grid.aliases).tolist()
    for column in {*named(request.keep, names, grid.aliases), *usual}:
        reasons.pop(column, None)
    if request.exclude:  # here, since text among numbers would stop the run
        catalogue = Catalogue(names, grid.aliases, None)
        fitting = catalogue.search(parameter("exclude"), request.exclude)
        spared = catalogue.search(parameter("include"), request.include).columns
        excluded = {*fitting.named, *with_text.intersection(fitting.columns)} - set(spared)
        reasons |= dict.fromkeys(map(int, excluded), kinds.EXCLUDED)
    return reasons


def _id_column(grid: Grid, reasons: dict[int, str], request: Request) -> int | None:
    """The column asked for; else the best of those that tell the rows apart or are named as ids."""
    for asked in grid.named(request.id_column):
        return asked
    merits, annotations = {}, grid.named(*request.annotations)
    for column in sorted(reasons.keys() - set(grid.named(*request.targets))):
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


def _values(
    grid: Grid, columns: np.ndarray, names: list[str], text: dict[int, str], missing: Sequence[str]
) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """These columns as numbers, with codes and levels for categories, and days for dates."""
    values = part(grid.numbers, None, columns)
    # In a few new rows, a category may show no level but "None", a missing value among numbers.
    blank = [j for j in grid.spelled if np.isnan(grid.numbers[:, j]).all() and j not in text]
    text = text | {
        j: kinds.TEXT for j in blank if {"none", "unknown"} & {*map(str.lower, grid.text(j))}
    }
    with_text = np.flatnonzero(np.isin(columns, [*grid.with_text, *text])).tolist()
    if not with_text:
        return values, []
    values, levels = values.copy(order="F"), [tuple[str, ...]()] * len(columns)
    for j, column in zip(with_text, columns[with_text].tolist(), strict=True):
        if column not in text:
            raise kinds.stray_text(grid, column, names[column])
        cells = tidied(pd.Series(grid.text(column), dtype="category"), NO_LABEL | set(missing))
        if text[column] == kinds.DATES:
            values[:, j] = _days(cells, names[column])
        else:
            codes, found = pd.factorize(cells, sort=True)
            values[:, j], levels[j] = np.where(codes < 0, np.nan, codes), tuple(map(as_text, found))
    return values, levels


def _days(cells: pd.Series, name: str) -> np.ndarray:
    """Days since 1970. Dates in another form are refused, since 01/02/2020 means two days."""
    dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if len(unread := cells[dates.isna()].dropna()):
        raise ValueError(
            f"To be a feature, {quoted(name)} needs dates such as 2024-03-31, and has "
            f"{quoted(unread.iloc[0])}."
        )
    return ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)
