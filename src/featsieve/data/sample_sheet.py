"""Joining a table about the samples to their measurements."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve.data.contents import Contents
from featsieve.data.ids import Match, best_match, one_name_a_row
from featsieve.data.labels import folded
from featsieve.data.names import distinguished, find, plain
from featsieve.data.request import Request
from featsieve.data.spellings import ID_NAME, NO_LABEL, texts
from featsieve.data.tables.grid import Grid
from featsieve.messages import counted, listed, parameter, quoted


def sheet_of(grid: Grid) -> pd.DataFrame:
    """Columns that may be ids stay as written, so that 1.10 is not 1.1."""
    columns = {
        name: pd.Series(grid.text(j), dtype=object)
        if j == 0 or ID_NAME.fullmatch(name)
        else grid.column(j)
        for j, name in enumerate(distinguished(grid.names))
        if grid.names[j] or not _says_nothing(grid, j)
    }
    return pd.DataFrame(columns).drop_duplicates(ignore_index=True)


def _says_nothing(grid: Grid, column: int) -> bool:
    """Padding, or the row numbers that R and pandas write: joining on those is by position."""
    numbers = grid.numbers[:, column]
    is_row_number = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(is_row_number) or not any(grid.text(column))


def merged(first: pd.DataFrame, second: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Two sheets as one: more samples under the same headings, or more columns, joined by id."""
    if set(first.columns) == set(second.columns):
        return pd.concat([first, second]).drop_duplicates(ignore_index=True)
    links = [(*link, first, second) for link in _links(first, second)]
    links += [(*link, second, first) for link in _links(second, first)]
    if not links:
        raise ValueError(
            f"The sample sheets have no ids in common. One has the columns {listed(first)}, and "
            f"the other {listed(second)}."
        )
    column, match, left, right = max(
        links, key=lambda link: (np.sum(link[1].rows >= 0), not link[1].is_partial)
    )
    right = _agreed(right, match, request)
    added = right.drop(columns=match.key)
    unused = right[~right[match.key].isin(right[match.key].iloc[match.rows[match.rows >= 0]])]
    sheet = combined(left, added.reindex(match.rows).reset_index(drop=True), texts(left[column]))
    if unused.empty:
        return sheet
    return pd.concat(
        [sheet, unused[added.columns].assign(**{column: unused[match.key]})], ignore_index=True
    )


def _links(left: pd.DataFrame, right: pd.DataFrame) -> list[tuple[str, Match]]:
    """The columns of ids on the left that lead to rows on the right."""
    keys = [name for name in _id_columns(right) if not right[name].duplicated().any()]
    keys = keys or _id_columns(right)[:1]
    links = [
        (name, best_match(right[keys], texts(left[name]), Request())) for name in _id_columns(left)
    ]
    return [(name, match) for name, match in links if match.size]


def _id_columns(sheet: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for j, (name, cells) in enumerate(sheet.items())
        if j == 0 or ID_NAME.fullmatch(str(name)) or (cells.dtype == object and cells.is_unique)
    ]


def combined(first: pd.DataFrame, second: pd.DataFrame, ids: Sequence[str]) -> pd.DataFrame:
    """The columns of two tables on the same samples. One in both must agree where it is filled."""
    first = first.copy()
    for name in first.columns.intersection(second.columns):
        ours, theirs = (pd.Series(texts(table[name])) for table in (first, second))
        differ = ours.map(plain) != theirs.map(plain)
        clashes = np.flatnonzero(differ & ~ours.isin(NO_LABEL) & ~theirs.isin(NO_LABEL))
        if len(clashes):
            row = clashes[0]
            raise ValueError(
                f"Two files disagree on {quoted(name)} for {ids[row]}: {quoted(ours[row])} and "
                f"{quoted(theirs[row])}. Correct one, or rename its column."
            )
        if differ.any():
            first[name] = ours.mask(ours.isin(NO_LABEL), theirs).astype(object)
    return pd.concat([first, second.drop(columns=first.columns, errors="ignore")], axis=1)


def rows_in(sheet: pd.DataFrame, contents: Contents, request: Request) -> Match:
    """Each sample's row in the sheet."""
    if contents.id_column is None:
        raise ValueError(
            "A sample sheet is joined by sample id, and the data has none. Name the column that "
            f"holds them with {parameter('id_column')}, or give labels in the data's order as a "
            "CLS file."
        )
    ids = contents.sample_ids
    match = one_name_a_row(best_match(sheet, ids, request), ids, request.block)
    if not match.size:
        raise ValueError(
            "No column of the sample sheet holds the data's sample ids "
            f"({listed(ids, 3)}); its {quoted(match.key)} has "
            f"{listed(sheet[match.key], 3)}. Make them agree, or say where they are with "
            f"{parameter('id_column')} or {parameter('samples_in')}."
        )
    return match


def _agreed(sheet: pd.DataFrame, match: Match, request: Request) -> pd.DataFrame:
    """The sheet with each sample's rows alike, less the unused columns in which they differ."""
    keys = pd.Series(texts(sheet[match.key]))
    counted_in = keys.duplicated(keep=False) & keys.isin(keys[match.rows[match.rows >= 0]])
    if not counted_in.any():
        return sheet

    def named(names: Sequence[str]) -> list[str]:
        return [sheet.columns[j] for name in names if (j := find(name, [*sheet])) is not None]

    for condition in request.conditions:
        for column in named([condition.column]):
            counted_in &= condition.met_by(sheet[column])
    cells = pd.DataFrame({name: texts(column) for name, column in sheet.items()})[counted_in]
    cells = cells.map(plain).map(folded).mask(cells.isin(NO_LABEL | set(request.missing)))
    n_values = cells.groupby(keys).nunique()
    if targets := named(request.targets):  # blanks and controls have no label, and go unused
        n_values = n_values[n_values[targets].any(axis=1)]
    differing = n_values.columns[(n_values > 1).any()]
    for name in differing.intersection(named(request.descriptors)):
        ids = listed(n_values.index[n_values[name] > 1])
        raise ValueError(
            f"The sample sheet has rows that disagree for {ids} in {quoted(name)}. Correct them, "
            f"or choose among them with {parameter('where')}."
        )

    def first_filled(name: str) -> pd.Series:
        filled = keys[cells[name].dropna().index].drop_duplicates()
        rows = keys.map(pd.Series(filled.index, filled)).fillna(keys.index.to_series()).astype(int)
        return sheet[name].iloc[rows].reset_index(drop=True)

    return pd.DataFrame({name: first_filled(name) for name in sheet.columns.drop(differing)})


def joined(contents: Contents, sheet: pd.DataFrame, request: Request) -> Contents:
    """Each sample gets the sheet's row with its id, and the shorter id if one holds the other."""
    match, ids = rows_in(sheet, contents, request), contents.sample_ids
    keys = np.array(texts(sheet[match.key]), dtype=object)
    notes = _mismatches(ids, keys, match)
    columns = _agreed(sheet, match, request).reindex(match.rows).reset_index(drop=True)
    if len(differing := sheet.columns.drop(columns.columns)):
        notes.append(f"Left out, as they differ between a sample's rows: {listed(differing)}.")
    if match.key == contents.id_column:
        columns = columns.drop(columns=match.key)
    if match.is_partial:
        pairs = zip(ids, match.rows.tolist(), strict=True)
        short = [id_ if row < 0 else min(id_, keys[row], key=len) for id_, row in pairs]
        descriptors = contents.descriptors.assign(**{str(contents.id_column): short})
        contents = replace(contents, descriptors=descriptors)
    others = [name for name in columns.columns if name != match.key]
    own_targets = others if len(others) == 1 else contents.own_targets
    return replace(_with_columns(contents, columns), own_targets=own_targets).noting(*notes)


def in_order(contents: Contents, labels: pd.DataFrame) -> Contents:
    if len(labels) != contents.values.shape[0]:
        raise ValueError(
            f"The CLS file has {len(labels)} labels, but the data has {contents.values.shape[0]} "
            f"samples. If the data is read the wrong way round, give {parameter('samples_in')}."
        )
    contents = replace(_with_columns(contents, labels), own_targets=list(labels.columns[:1]))
    return contents.noting("A CLS file has no ids, so its labels are taken in order.")


def _with_columns(contents: Contents, columns: pd.DataFrame) -> Contents:
    """The new columns take the place of any with their names, except the sample ids."""
    columns = columns.rename(columns={contents.id_column: f"{contents.id_column} (sheet)"})
    kept = contents.descriptors.drop(columns=columns.columns, errors="ignore")
    return replace(contents, descriptors=pd.concat([kept, columns], axis=1))


def _mismatches(ids: list[str], keys: np.ndarray, match: Match) -> list[str]:
    pairs = list(zip(ids, match.rows.tolist(), strict=True))
    respelled = [(id_, keys[row]) for id_, row in pairs if row >= 0 and keys[row] != id_]
    unlisted = [id_ for id_, row in pairs if row < 0]
    unused = [*pd.Index(keys).difference(keys[match.rows[match.rows >= 0]].tolist(), sort=False)]
    found = [
        ("The sample sheet lacks {}: {}.", "sample", unlisted),
        ("No sample matches {} of the sample sheet: {}.", "row", unused),
    ]
    notes = [
        note.format(counted(len(names), noun), listed(names, 5))
        for note, noun, names in found
        if names
    ]
    if respelled:
        count, (name, key) = counted(len(respelled), "id"), map(quoted, respelled[0])
        how = "gives in part or within a longer name" if match.is_partial else "spells differently"
        notes.insert(0, f"Matched {count} that the sample sheet {how}, such as {name} to {key}.")
    return notes
