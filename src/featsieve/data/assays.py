"""Several files of measurements on the same samples, as one."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from featsieve.data import matrices
from featsieve.data.contents import Contents
from featsieve.data.ids import best_match
from featsieve.data.names import distinguished, plain
from featsieve.data.request import Request
from featsieve.data.sample_sheet import combined, rows_in
from featsieve.data.spellings import texts
from featsieve.messages import counted, listed, parameter, quoted

SUFFIXES = re.compile(r"(?<=.)(\.[a-z]\w{1,6})?(\.(gz|bz2|xz|zip))?$", re.I)
LETTERS = re.compile(r"[^\W\d_]+")


def assay_names(paths: Sequence[Path], request: Request) -> list[str]:
    """Each file's name, or the name by which a model knows it, as it knows rna_new.csv by rna."""
    if request.assay:
        if not len(request.assay) == len(set(request.assay)) == len(paths):
            raise ValueError(f"{parameter('assay')} needs a different name for each file.")
        return list(request.assay)
    names = [SUFFIXES.sub("", path.absolute().name, 1) for path in paths]
    if len(set(names)) < len(names):
        names = [path.absolute().parent.name for path in paths]
    full_names = [*request.expected, *(request.usual_layout or ())]
    known = {name.partition(":")[0] for name in full_names if ":" in name}
    return distinguished([_likest(name, known) for name in names])


def _likest(name: str, known: set[str]) -> str:
    words = set(LETTERS.findall(name.casefold()))
    shared = {other: len(words & set(LETTERS.findall(other.casefold()))) for other in known}
    most = max(shared.values(), default=0)
    best = [other for other in known if shared[other] == most > 0]
    return best[0] if len(best) == 1 and name not in known else name


def request_for(assay: str, request: Request, n_files: int) -> Request:
    """What is asked of `rna:TP53` is asked of the file of `rna` under the name TP53."""

    def either(names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([*names, *(name.removeprefix(f"{assay}:") for name in names)]))

    layout = sorted((request.usual_layout or {}).items(), key=lambda pair: ":" in pair[0])
    return replace(
        request,
        usual_layout={key.removeprefix(f"{assay}:"): value for key, value in layout},
        keep=either(request.keep),
        exclude=either(request.exclude),
        only=None if request.only is None else either(request.only),
        usual_features=either(request.usual_features),
        is_one_of_several=n_files > 1,
    )


def as_one(files: Mapping[str, Contents], sheet: pd.DataFrame | None, request: Request) -> Contents:
    """The samples that are in every assay, under the ids and in the order of the first."""
    files = _told_apart(files, request)
    first = next(iter(files.values()))
    if len(files) == 1:
        return first
    rows, notes = _shared_rows(files, sheet, request)
    parts = {assay: contents.with_samples(rows[assay]) for assay, contents in files.items()}
    _refuse_sparse_text(list(parts.values()))
    sizes = listed(f"{assay} ({len(part.feature_names):,})" for assay, part in parts.items())
    first, *others = (
        replace(part, assays=part.assays or [assay] * len(part.feature_names))
        for assay, part in parts.items()
    )
    left_out = (
        (name, why)
        for part in parts.values()
        for why, names in part.left_out.items()
        for name in names
    )
    return replace(
        first.beside(*others),
        var=None,
        descriptors=_descriptors(parts, request),
        own_targets=next((part.own_targets for part in parts.values() if part.own_targets), ()),
        real_labels=[label for part in parts.values() for label in part.real_labels],
        conditions_met=[met for part in parts.values() for met in part.conditions_met],
        left_out={},
        layout={
            f"{assay}:{key}": one
            for assay, part in parts.items()
            for key, one in part.layout.items()
        },
        notes=[
            f"The features are from {len(parts)} assays: {sizes}.",
            *(f"In {assay}: {note}" for assay, part in parts.items() for note in part.notes),
            *notes,
        ],
    ).leaving_out(dict.fromkeys(left_out))


def _told_apart(files: Mapping[str, Contents], request: Request) -> dict[str, Contents]:
    """A name that two assays share, or that a model knows so, has its assay before it."""
    if len(files) == 1 and not request.expected:
        return dict(files)
    counts = Counter(name for contents in files.values() for name in contents.feature_names)
    wanted = set(request.expected)

    def full_name(assay: str, name: str) -> str:
        full = f"{assay}:{name}"
        return full if full not in counts and (counts[name] > 1 or full in wanted) else name

    return {
        assay: replace(part, feature_names=[full_name(assay, name) for name in part.feature_names])
        for assay, part in files.items()
    }


def _shared_rows(
    files: Mapping[str, Contents], sheet: pd.DataFrame | None, request: Request
) -> tuple[dict[str, np.ndarray], list[str]]:
    ids = _common_ids(files, sheet, request)
    rows = {}
    for assay, contents in files.items():
        index = pd.Index(ids[assay])
        if index.has_duplicates:
            raise ValueError(
                f"Assays are joined by sample id, but {assay} has several samples for "
                f"{listed(index[index.duplicated()].unique())}."
            )
        found = pd.Series(np.arange(len(index)), index)
        rows[assay] = found if request.only else found[~matrices.empty_rows(contents.values)]
    table = pd.concat(rows, axis=1, sort=False)
    shared = table.dropna().astype(int)
    if shared.empty:
        examples = "; ".join(f"{assay} has {listed(ids[assay], 3)}" for assay in files)
        raise ValueError(
            f"No sample is in every file: {examples}. Make the ids agree, or say where they are "
            f"with {parameter('id_column')} or {parameter('samples_in')}."
        )
    notes = [
        f"Set aside {counted(len(absent), 'sample')} that {assay} lacks: {listed(absent)}."
        for assay in files
        if len(absent := table.index[table[assay].isna()])
    ]
    return {assay: shared[assay].to_numpy() for assay in files}, notes


def _common_ids(
    files: Mapping[str, Contents], sheet: pd.DataFrame | None, request: Request
) -> dict[str, list[str]]:
    """Each assay's ids as the first spells them. A sheet may have a column of ids for each."""
    for assay, contents in files.items():
        if contents.id_column is None:
            raise ValueError(
                f"Assays are joined by sample id, and {quoted(assay)} has none. Name the column "
                f"that holds them with {parameter('id_column')}."
            )
    if sheet is None:
        sheet = pd.DataFrame({"id": next(iter(files.values())).sample_ids})
        matches = [best_match(sheet, part.sample_ids, request) for part in files.values()]
    else:
        matches = [rows_in(sheet, part, request) for part in files.values()]
    keys = texts(sheet[matches[0].key])
    return {
        assay: [
            keys[row] if row >= 0 and keys[row] else id_
            for id_, row in zip(part.sample_ids, match.rows.tolist(), strict=True)
        ]
        for (assay, part), match in zip(files.items(), matches, strict=True)
    }


def _refuse_sparse_text(parts: list[Contents]) -> None:
    text = [name for part in parts for name in compress(part.feature_names, part.levels)]
    if text and not all(isinstance(part.values, np.ndarray) for part in parts):
        raise ValueError(
            f"Features of text ({listed(text)}) cannot stand beside a sparse matrix. Leave them "
            f"out with {parameter('exclude')}, or code them as numbers."
        )


def _descriptors(parts: Mapping[str, Contents], request: Request) -> pd.DataFrame:
    """Files must agree on the columns that were asked for. Others, such as a batch, may differ."""
    asked = set(map(plain, [*request.targets, *request.annotations]))
    (_, first), *others = parts.items()
    table = first.descriptors
    for assay, part in others:
        columns = part.descriptors.drop(columns=part.id_column)
        own = {name: f"{assay}:{name}" for name in table if plain(str(name)) not in asked}
        table = combined(table, columns.rename(columns=own), first.sample_ids)
    return table
