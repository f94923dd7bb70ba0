"""Which of a file's features go into the data set, and in what form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.checks.counts import behaves_as_counts, zeros_are_gaps
from featsieve.checks.leaks import recodings
from featsieve.checks.subject_columns import numeric_ids
from featsieve.data import matrices
from featsieve.data.aliases import after_renaming, matched_by_either, named
from featsieve.data.contents import Contents
from featsieve.data.disk import DiskMatrix
from featsieve.data.levels import are_measurements
from featsieve.data.lists import Catalogue
from featsieve.data.matching import renamed
from featsieve.data.names import plain, unknown
from featsieve.data.request import Request
from featsieve.data.spellings import UNKNOWN
from featsieve.data.tables.kinds import EXCLUDED, IDS
from featsieve.engine.tables import stored_values
from featsieve.messages import counted, listed, parameter, quoted

RESTATING = "text that restates the target"
MOST_ABSENT = 0.9  # if a larger share of the features is absent, it is the wrong file


def as_expected(contents: Contents, request: Request) -> Contents:
    """The contents with a model's features, under the model's names."""
    wanted = request.expected
    columns = matched_by_either(wanted, contents.feature_names, contents.aliases)
    if absent := [name for name, column in zip(wanted, columns, strict=True) if column < 0]:
        # A long table has no row for what was not seen in its samples, however few they are.
        is_long = "absent_pairs" in contents.layout and len(absent) < len(wanted)
        unlisted = request.usual("absent_pairs") if is_long else None
        could_be_zero = len(absent) <= MOST_ABSENT * len(wanted)
        if not unlisted and not (request.absent_as_zero and could_be_zero):
            raise _lacking(absent, len(wanted), could_be_zero=could_be_zero)
        columns[columns < 0] = len(contents.feature_names) + np.arange(len(absent))
        is_zero = request.absent_as_zero or unlisted == "zero"
        contents = _with_absent(contents, absent, 0 if is_zero else np.nan)
    names, notes = renamed(contents.feature_names, wanted, columns)
    aliases = after_renaming(contents.feature_names, names, contents.aliases)
    notes = [*contents.notes, *notes]
    contents = replace(contents, feature_names=names, aliases=aliases, notes=notes)
    return (
        contents if request.only is None else replace(contents.with_features(columns), left_out={})
    )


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
            f"{parameter('absent_as_zero', True)}."
        )
    return ValueError(message)


def _with_absent(contents: Contents, names: list[str], value: float) -> Contents:
    def padded(facts: Sequence[Any], blank: object) -> list[Any]:
        return [*facts, *[blank] * len(names)] if len(facts) else []

    shape = contents.values.shape[0], len(names)
    is_dense = isinstance(contents.values, np.ndarray)
    added = np.full(shape, float(value)) if is_dense else sparse.csr_array(shape)
    what = "0" if value == 0 else "missing"
    note = f"Read {counted(len(names), 'feature')} that the file lacks as {what}: {listed(names)}."
    return replace(
        contents,
        values=matrices.side_by_side([contents.values, added]),
        feature_names=[*contents.feature_names, *names],
        aliases=padded(contents.aliases, ""),
        assays=padded(contents.assays, ""),
        levels=padded(contents.levels, ()),
        notes=[*contents.notes, note],
    )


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
        contents = replace(contents, notes=[*contents.notes, note])
    return _without(contents, np.setdiff1d(found.columns, spared).tolist(), EXCLUDED)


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


def without_subject_ids(contents: Contents, targets: pd.DataFrame, request: Request) -> Contents:
    """Features that number the subjects become descriptors."""
    if targets.empty or not isinstance(contents.values, np.ndarray):
        return contents
    ids = numeric_ids(contents.values, targets.iloc[:, 0], contents.feature_names)
    found = sorted(set(ids) - _kept(contents, request))
    columns = {contents.feature_names[j]: contents.values[:, j] for j in found}
    added = {name: cells for name, cells in columns.items() if name not in contents.descriptors}
    descriptors = contents.descriptors.assign(**added)
    return _without(replace(contents, descriptors=descriptors), found, IDS)


def without_leaks(contents: Contents, targets: pd.DataFrame, request: Request) -> Contents:
    """Text that recodes the target is an annotation. A number may be a marker, so the run stops."""
    kept = _kept(contents, request)
    categories = [j for j, levels in enumerate(contents.levels) if levels and j not in kept]
    if categories:
        codes = np.nan_to_num(contents.values[:, categories], nan=-1)  # a gap can tell, too
        restating = {categories[j] for _, y in targets.items() for j in recodings(codes, y)}
        contents = _without(contents, sorted(restating), RESTATING)
        kept = _kept(contents, request)
    for target, y in targets.items():
        suspects = [j for j in recodings(matrices.table_of(contents.values), y) if j not in kept]
        if leaks := [contents.feature_names[j] for j in suspects]:
            verb = "recodes" if len(leaks) == 1 else "recode"
            raise ValueError(
                f"{listed(map(quoted, leaks))} only {verb} the target {quoted(target)}, and may be "
                f"a leak or a true marker. Give {parameter('exclude', leaks[0])} to leave it out, "
                f"or {parameter('keep', leaks[0])} to use it."
            )
    return contents


def _kept(contents: Contents, request: Request) -> set[int]:
    names, usual = contents.feature_names, set(request.usual_features)
    kept = named(request.keep, names, contents.aliases)
    return kept | {j for j, name in enumerate(names) if name in usual} if usual else kept


def _without(contents: Contents, dropped: list[int], reason: str) -> Contents:
    names = contents.feature_names
    if len(dropped) == len(names):
        raise ValueError("The table has no column to use as a feature.")
    if not dropped:
        return contents
    left_out = [*contents.left_out.get(reason, []), *(names[j] for j in dropped)]
    kept = contents.with_features(np.delete(np.arange(len(names)), dropped))
    return replace(kept, left_out=contents.left_out | {reason: left_out})


def count_gaps(contents: Contents) -> int:
    """Stops at an infinity."""
    values = contents.values
    if isinstance(values, DiskMatrix) or values.dtype.kind != "f":
        return 0
    stored = stored_values(values)
    gaps = stored.size - np.count_nonzero(np.isfinite(stored))
    if gaps and np.isinf(stored).any():
        row, column = np.transpose((abs(values) == np.inf).nonzero())[0].tolist()
        name = contents.feature_names[column]
        raise ValueError(
            f"Feature {quoted(name)} holds infinity at {contents.place(row)}. Replace it with a "
            f"number or a gap, or give {parameter('exclude', name)}."
        )
    return int(gaps)


def with_undetected_as_gaps(contents: Contents) -> Contents:
    if not isinstance(contents.values, np.ndarray):
        return contents
    for assay, columns in _measured(contents).items():
        block = matrices.part(contents.values, None, columns)
        if zeros_are_gaps(block):
            values = contents.values.astype(float)
            values[:, columns] = np.where(block == 0, np.nan, block)
            whose = f"The values of {assay}" if assay else "The values"
            note = f"{whose} are intensities, so 0 is read as not detected: a missing value."
            contents = replace(contents, values=values, notes=[*contents.notes, note])
    return contents


def hold_counts(contents: Contents) -> bool:
    """Whether any assay does. A table of mixed columns does not, whatever they count."""
    measured = list(_measured(contents).values())
    if n_categories := sum(map(bool, contents.levels)):
        measured = [columns for columns in measured if are_measurements(len(columns), n_categories)]
    blocks = (matrices.part(contents.values, None, j) for j in measured)
    return any(behaves_as_counts(matrices.table_of(block)) for block in blocks)


def _measured(contents: Contents) -> dict[str, np.ndarray]:
    """The numeric columns of each assay."""
    columns = np.arange(len(contents.feature_names))
    if any(contents.levels):
        columns = columns[[not levels for levels in contents.levels]]
    if not len(contents.assays):
        return {"": columns} if len(columns) else {}
    assays = np.array(contents.assays, dtype=object)[columns]
    return {assay: columns[assays == assay] for assay in dict.fromkeys(assays)}


def as_table(contents: Contents) -> Any:
    """Dense values as a data frame, with a categorical column for each feature of text."""
    if not isinstance(contents.values, np.ndarray):
        return contents.values
    table = pd.DataFrame(
        contents.values, columns=np.array(contents.feature_names, object), copy=False
    )
    for j, levels in enumerate(contents.levels):
        if levels:
            codes = np.nan_to_num(contents.values[:, j], nan=-1).astype(int)
            table.isetitem(
                j, pd.Categorical.from_codes(codes, pd.Index(levels)).remove_unused_categories()
            )
    return table
