"""Which of a file's features go into the data set, and in what form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data.aliases import matched_by_either
from featsieve.data.contents import Contents
from featsieve.data.disk import DiskMatrix
from featsieve.data.levels import decoded
from featsieve.data.lists import Catalogue
from featsieve.data.names import plain, unknown
from featsieve.data.request import Request
from featsieve.data.spellings import UNKNOWN
from featsieve.data.tables.kinds import EXCLUDED
from featsieve.engine.tables import stored_values
from featsieve.messages import counted, listed, parameter, quoted

MOST_ABSENT = 0.9  # if a larger share of the features is absent, it is the wrong file


def as_expected(contents: Contents, request: Request) -> Contents:
    """The contents with a model's features, under the model's names."""
    wanted = request.expected
    columns = matched_by_either(wanted, contents.feature_names, contents.aliases)
    if absent := [name for name, column in zip(wanted, columns, strict=True) if column < 0]:
        # A long table has no row for what was not seen in its samples, however few they are.
        known = {*request.usual("commonest", ())} & {*contents.feature_names}
        is_long = "absent_pairs" in contents.layout and (known or len(absent) < len(wanted))
        unlisted = request.usual("absent_pairs") if is_long else None
        could_be_zero = len(absent) <= MOST_ABSENT * len(wanted)
        if not unlisted and not (request.absent_as_zero and could_be_zero):
            raise _lacking(absent, len(wanted), could_be_zero=could_be_zero)
        columns[columns < 0] = len(contents.feature_names) + np.arange(len(absent))
        is_zero = request.absent_as_zero or unlisted == "zero"
        contents = _with_absent(contents, absent, 0 if is_zero else np.nan)
    names, aliases, changes = list(contents.feature_names), list(contents.aliases), []
    for j, name in zip(columns.tolist(), wanted, strict=True):
        if names[j] != name:
            changes.append(f"{names[j]} as {name}")
            if aliases and plain(aliases[j]) == plain(name):
                aliases[j] = names[j]
            names[j] = name
    notes = [f"Read {listed(changes)}."] if changes else []
    contents = replace(contents, feature_names=names, aliases=aliases).noting(*notes)
    if request.only is None:
        return contents
    return replace(contents.with_features(columns), left_out={})


def _lacking(absent: list[str], n_wanted: int, *, could_be_zero: bool) -> ValueError:
    message = (
        f"The file lacks {len(absent):,} of the {counted(n_wanted, 'feature')} needed: "
        f"{listed(absent, 20)}."
    )
    if any(":" in name for name in absent):
        message += f" If a name begins with its assay, name the files with {parameter('assay')}."
    if could_be_zero:
        message += (
            " If a feature is left out of a file because it was not detected, as taxa are, say "
            f"{parameter('absent_as_zero', True)}. If its assay failed, apply takes it as missing "
            f"with {parameter('without', absent[0])}."
        )
    return ValueError(message)


def _with_absent(contents: Contents, names: list[str], value: float) -> Contents:
    shape = contents.values.shape[0], len(names)
    is_dense = isinstance(contents.values, np.ndarray)
    values = np.full(shape, float(value)) if is_dense else sparse.csr_array(shape)
    what = "0" if value == 0 else "missing"
    note = f"Read {counted(len(names), 'feature')} that the file lacks as {what}: {listed(names)}."
    added = Contents(values=values, feature_names=names, descriptors=contents.descriptors)
    return contents.beside(added).noting(note)


def without_excluded(contents: Contents, request: Request) -> Contents:
    """Drop the excluded features that the format's reader has not dropped already."""
    if not request.exclude:
        return contents
    catalogue = Catalogue(contents.feature_names, contents.aliases, contents.var)
    found = catalogue.search(parameter("exclude"), request.exclude)
    spared = catalogue.search(parameter("include"), request.include).columns
    if len(both := np.intersect1d(found.named, spared)):
        raise ValueError(f"{catalogue.title(both[0])} is both included and excluded.")
    known = _known_names(contents)
    if absent := _nowhere(found.absent, contents, known):
        for name in absent:
            if not _nowhere(name.split(","), contents, known):
                raise unknown(name, known)
        note = catalogue.absence(parameter("exclude"), absent)
        contents = contents.noting(note)
    dropped, names = np.setdiff1d(found.columns, spared), contents.feature_names
    kept = contents.with_features(np.delete(np.arange(len(names)), dropped))
    return kept.leaving_out((names[j], EXCLUDED) for j in dropped.tolist())


def check_names(contents: Contents, request: Request) -> None:
    """Each name to keep must be somewhere in the files."""
    if not request.keep:
        return
    known = [*_known_names(contents), *contents.sample_ids]
    if absent := _nowhere(request.keep, contents, known):
        raise unknown(absent[0], known)
    used = set(map(plain, [*contents.feature_names, *request.descriptors]))
    described = set(map(plain, map(str, contents.descriptors))) - used
    if unusable := [name for name in request.keep if plain(name) in described]:
        raise ValueError(
            f"{quoted(unusable[0])} describes the samples, and is not among the measurements. To "
            "make it a feature, give a table with it and the sample ids as a further file."
        )


def _known_names(contents: Contents) -> list[str]:
    left_out = [name for names in contents.left_out.values() for name in names]
    return [*map(str, contents.descriptors), *left_out, *contents.feature_names]


def _nowhere(names: Sequence[str], contents: Contents, known: list[str]) -> list[str]:
    catalogue = Catalogue([*known, *contents.aliases, *UNKNOWN], None, None)

    def is_known(name: str) -> bool:
        assay, _, own_name = name.partition(":")
        is_of_assay = assay in contents.assays and catalogue.named(own_name)
        return bool(is_of_assay or catalogue.named(name) or catalogue.described(name))

    return [name for name in names if not is_known(name)]


def count_missing(contents: Contents) -> int:
    """Stops at an infinity."""
    values = contents.values
    if isinstance(values, DiskMatrix) or values.dtype.kind != "f":
        return 0
    stored = stored_values(values)
    missing = stored.size - np.count_nonzero(np.isfinite(stored))
    if missing and np.isinf(stored).any():
        row, column = np.transpose((abs(values) == np.inf).nonzero())[0].tolist()
        name = contents.feature_names[column]
        raise ValueError(
            f"Feature {quoted(name)} holds infinity at {contents.place(row)}. Replace it with a "
            f"number or an empty cell, or give {parameter('exclude', name)}."
        )
    return int(missing)


def as_table(contents: Contents) -> Any:
    """Dense values as a data frame, with a categorical column for each feature of text."""
    if not isinstance(contents.values, np.ndarray):
        return contents.values
    table = pd.DataFrame(
        contents.values, None, np.array(contents.feature_names, object), copy=False
    )
    for j, levels in enumerate(contents.levels):
        if levels:
            table.isetitem(j, decoded(contents.values[:, j], levels).remove_unused_categories())
    return table
