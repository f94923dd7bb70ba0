"""From a file's contents to the data set that was asked for: the same steps for every format."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve.data import features, labels, matrices
from featsieve.data.conditions import Condition
from featsieve.data.contents import Contents
from featsieve.data.dataset import Dataset
from featsieve.data.endpoints import as_endpoint
from featsieve.data.names import find, plain, unknown
from featsieve.data.request import Request
from featsieve.data.spellings import NO_LABEL, UNKNOWN, texts
from featsieve.data.summary import summary
from featsieve.messages import counted, listed, parameter, quoted
from featsieve.tasks.hierarchy import with_undivided_classes


def assemble(contents: Contents, request: Request) -> Dataset:
    if request.id_column is not None:
        contents = with_ids_from(contents, request.id_column)
    for condition in request.conditions:
        contents = _meeting(contents, condition)
    if request.only is None:
        features.check_names(contents, request)
        contents = features.without_excluded(contents, request)
    if request.only is not None or request.usual_features:
        contents = features.as_expected(contents, request)
    if not len(contents.feature_names):
        raise ValueError("The table has no column to use as a feature.")
    if request.only is None and request.with_labels:
        contents = _setting_aside(contents, matrices.empty_rows(contents.values), "measurements")
    targets, target_notes = _targets(contents, request)
    unlabelled = targets.isna().any(axis=1).to_numpy()
    if unlabelled.all():
        raise ValueError(f"No row has a label in {listed(map(quoted, targets.columns))}.")
    contents = _setting_aside(contents, unlabelled, "a label")
    targets = _narrowed(targets[~unlabelled])
    first_note = summary(contents.values.shape, features.count_missing(contents), targets)
    left_out = [f"Left out, as {why}: {listed(found)}." for why, found in contents.left_out.items()]
    ids = contents.sample_ids
    annotations = {
        name: annotation(_descriptor(contents, name), contents.id_column, request.missing)
        for name in request.annotations
    }
    return Dataset(
        X=features.as_table(contents),
        feature_names=np.array(contents.feature_names, dtype=object),
        sample_ids=np.array(ids, dtype=object),
        y=targets if targets.shape[1] > 1 else next((y for _, y in targets.items()), None),
        annotations=_narrowed(pd.DataFrame(annotations, contents.descriptors.index)),
        notes=[first_note, *contents.notes, *left_out, *target_notes],
        left_out=contents.left_out,
        descriptors=contents.descriptors,
        id_column=contents.id_column,
        aliases=np.array(contents.aliases, dtype=object) if any(contents.aliases) else None,
        assays=np.array(contents.assays, dtype=object) if len(contents.assays) else None,
        var=contents.var,
        layout=request.given_layout | contents.layout,
        places=ids if contents.id_column else [*map(contents.place, range(len(ids)))],
    )


def with_ids_from(contents: Contents, column: str) -> Contents:
    cells = _descriptor(contents, column)
    name = str(cells.name)
    descriptors = contents.descriptors.assign(**{name: pd.Series(texts(cells), dtype=object)})
    return replace(contents, descriptors=descriptors, id_column=name)


def _descriptor(contents: Contents, name: str) -> pd.Series:
    names = list(contents.descriptors.columns)
    if (position := find(name, names)) is not None:
        return contents.descriptors.iloc[:, position]
    if find(name, contents.feature_names) is not None:
        raise ValueError(f"{quoted(name)} is a feature; in this format it cannot be anything else.")
    for column, cells in contents.descriptors.items():
        if column != contents.id_column and (cells.astype(object) == name).any():
            raise ValueError(f"{quoted(name)} is no column, but a value in {quoted(column)}.")
    error = unknown(name, [*names, *contents.feature_names])
    raise ValueError(f"{error} Labels in another file need {parameter('labels')}.")


def _meeting(contents: Contents, condition: Condition) -> Contents:
    if condition in contents.conditions_met:
        return contents
    met = condition.met_by(_descriptor(contents, condition.column))
    if not met.any():
        raise ValueError(f"No sample is left by {parameter('where', str(condition))}.")
    note = f"Kept the {met.sum():,} of {counted(len(met), 'sample')} where {condition}."
    return contents.with_samples(np.flatnonzero(met)).noting(note)


def _setting_aside(contents: Contents, aside: np.ndarray, lacking: str) -> Contents:
    if not aside.any():
        return contents
    rows = np.flatnonzero(aside)
    places = listed([*map(contents.name_of, rows[:8]), *rows[8:]])
    note = f"Set aside {counted(len(rows), 'sample')} without {lacking}: {places}."
    return contents.with_samples(np.flatnonzero(~aside)).noting(note)


def _targets(contents: Contents, request: Request) -> tuple[pd.DataFrame, list[str]]:
    names = (request.targets or contents.own_targets) if request.with_labels else ()
    targets, notes = {}, []
    for name in names:
        cells = _descriptor(contents, name)
        missing = _spellings_of_no_label(cells, contents, request)
        found = labels.tidied(cells, missing)
        notes += [
            f"{word!r} is read as no label; {parameter('keep', word)} makes it a class."
            for word in sorted(missing - NO_LABEL - set(request.missing))
        ]
        notes += labels.merged_spellings(cells, found)
        if len(names) > 1:
            found = labels.as_codes(found)
        for code in labels.codes_for_no_label(found, contents.id_column):
            found = found.mask(found == code)
            notes.append(f"In {quoted(cells.name)}, {code:g} is read as no label.")
        if len(stray := labels.stray_text(found)) and cells.dtype != "category":
            word = str(found[stray[0]])
            raise ValueError(
                f"The target {quoted(name)} holds numbers, but {quoted(word)} at "
                f"{contents.place(stray[0])} is not one. Correct it, or give "
                f"{parameter('missing', word)}."
            )
        notes += [
            f"{label!r} is read as a class; {parameter('missing', label)} sets its samples aside."
            for label in dict.fromkeys(contents.real_labels)
            if (found == label).any()
        ]
        targets[cells.name] = found
    table = as_endpoint(pd.DataFrame(targets, contents.descriptors.index), contents.name_of, notes)
    return with_undivided_classes(table), notes


def _spellings_of_no_label(cells: pd.Series, contents: Contents, request: Request) -> set[str]:
    words = texts(cells.drop_duplicates()) if cells.dtype.kind == "O" else []
    unknowns = UNKNOWN - set(map(plain, request.keep))
    usual = NO_LABEL | {word for word in words if plain(word) in unknowns}
    return {*usual} - set(contents.real_labels) | set(request.missing)


def annotation(cells: pd.Series, id_column: str | None, missing: Sequence[str]) -> pd.Series:
    """The sample ids keep their spelling, since a pattern may be matched against them."""
    tidy = labels.tidied(cells, NO_LABEL | set(missing))
    return cells if cells.name == id_column and texts(tidy) != texts(cells) else tidy


def _narrowed(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    columns = {name: labels.narrowed(cells) for name, cells in table.items()}
    return pd.DataFrame(columns, table.index)
