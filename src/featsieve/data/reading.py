"""The one entry to every format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from os import PathLike
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from featsieve.data import assays, memory
from featsieve.data.assembly import assemble, with_ids_from
from featsieve.data.contents import Contents
from featsieve.data.dataset import Dataset
from featsieve.data.files import STANDARD_INPUT, suffix_of
from featsieve.data.formats import read_file
from featsieve.data.formats.gct import read_cls
from featsieve.data.names import find
from featsieve.data.request import Layout, Request
from featsieve.data.sample_sheet import in_order, joined, merged, sheet_of
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.orientation import contents_of
from featsieve.messages import listed

Paths: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]


def read_dataset(
    path: Paths,
    *,
    target: str | Sequence[str] | None = None,
    labels: Paths | None = None,
    annotations: Sequence[str] = (),
    id_column: str | None = None,
    keep: Sequence[str] = (),
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
    only: Sequence[str] | None = None,
    absent_as_zero: bool = False,
    where: str | Sequence[str] = (),
    assay: Sequence[str] = (),
    feature_column: str | None = None,
    value_column: str | None = None,
    block: str | None = None,
    samples_in: Literal["rows", "columns"] | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    missing: Sequence[str] = (),
    layer: str | None = None,
    usual_layer: str | None = None,
    usual_layout: Layout | None = None,
    usual_features: Sequence[str] = (),
    on_disk: bool | None = None,
    with_labels: bool = True,
) -> Dataset:
    """Read features and labels from a file, and stop where it could be read in two ways.

    Parameters
    ----------
    path : path or sequence of paths
        A file in any of the manual's formats. "-" is standard input. Several files are assays on
        the same samples, and are joined by sample id.
    target : str or sequence of str, optional
        The column or columns of labels. By default the format's own, if it has any.
    labels : path or sequence of paths, optional
        Sample sheets, which are joined by sample id, or a CLS file.
    annotations : sequence of str
        Further columns to return, such as groups or weights. They are never features.
    id_column : str, optional
        The column of sample ids, in the data, the sample sheet or both.
    keep, exclude : sequence of str
        Features to use although they look like ids, annotations or leaks, and columns to leave out.
        `exclude` also takes patterns such as "HLA-*", "@names.txt" for the names in a file, and
        true-or-false columns of `var`. A name that the file lacks gets a note.
    include : sequence of str
        Features that those patterns, files and columns spare, given likewise.
    only : sequence of str, optional
        Return just these features, in this order, whatever they look like.
    absent_as_zero : bool, default=False
        Give zeros for the features of `only` that the file lacks, as for taxa not detected.
    where : str or sequence of str
        Conditions that a sample must meet, such as "site!=Oslo", "arm=A,B" or "age>=18".
    assay : sequence of str
        A name for each file's assay. By default, the file's name.
    feature_column, value_column : str, optional
        The columns of a long table that hold the features' names and the values.
    block : str, optional
        The words that head the columns to read, where each sample has several.
    samples_in : {"rows", "columns"}, optional
        By default the target, the sample sheet or `only` shows which.
    header_line : int, optional
        The line of the column names, counted from 1; 0 if there are none. In a file of several
        tables, it chooses one.
    sheet : str, optional
        The sheet of a workbook.
    delimiter, decimal : str, optional
        The mark between cells, and the decimal mark.
    encoding : str, optional
        The encoding of text files, such as "cp1251".
    missing : sequence of str
        Further spellings of a missing value.
    layer : str, optional
        The layer of an .h5ad file, or "raw"; the matrix of an R, .mat or .npz file.
    usual_layer : str, optional
        The layer to read if the file has it and `layer` names no other.
    usual_layout : dict, optional
        The `layout` of the data that a model was trained on. This file is read in the same way,
        as far as it can be and no other argument says otherwise.
    usual_features : sequence of str
        A saved model's features. They are read whatever they look like, under these names, and
        beside the others.
    on_disk : bool, optional
        Leave an .h5ad matrix in its file. By default, if it is over 1 GB or would not fit.
    with_labels : bool, default=True
        If False, no labels are read, so no sample is set aside for lack of one.

    Returns
    -------
    Dataset
    """
    request = Request.of(**locals())
    paths, sheets = _paths(path), _paths(labels)
    if not paths:
        raise ValueError("No file was given to read.")
    with memory.explained(listed(paths)):
        dataset = assemble(_labelled(paths, sheets, request), request)
    options = request.options | ({"labels": [*map(_absolute, sheets)]} if sheets else {})
    return replace(dataset, paths=[*map(_absolute, paths)], options=options)


def _paths(paths: Paths | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [*map(Path, paths or ())]


def _absolute(path: Path) -> Path:
    return path if path == STANDARD_INPUT else path.absolute()


def _labelled(paths: list[Path], labels: list[Path], request: Request) -> Contents:
    if any(suffix_of(path) == ".cls" for path in labels):
        if len(paths) > 1 or len(labels) > 1:
            raise ValueError("A CLS file has no ids, so it can only label one file, and alone.")
        return _with_cls(paths[0], labels[0], request)
    if not labels:
        return _measurements(paths, None, request)
    sheets = [_sample_sheet(path, request) for path in labels]
    samples = reduce(partial(merged, request=request), (sheet.descriptors for sheet in sheets))
    request = replace(request, has_sheet=True)
    contents = joined(_measurements(paths, samples, request), samples, request)
    notes = [f"In the sample sheet: {note}" for sheet in sheets for note in sheet.notes]
    real_labels = [label for part in (contents, *sheets) for label in part.real_labels]
    return replace(contents, real_labels=real_labels).noting(*notes)


def _measurements(paths: list[Path], sheet: pd.DataFrame | None, request: Request) -> Contents:
    names = assays.assay_names(paths, request)
    requests = {name: assays.request_for(name, request, len(paths)) for name in names}
    files = {}
    for name, path in zip(names, paths, strict=True):
        with _naming(path, only_if=len(paths) > 1):
            files[name] = read_file(path, requests[name])
    parts: dict[str, Contents] = {}
    ids: list[str] = []
    # The file with the labels shows which way it lies, and its ids then show it for the others.
    for name in sorted(names, key=lambda name: not _has_target(files[name], request)):
        with _naming(name, only_if=len(paths) > 1):
            if isinstance(part := files.pop(name), Grid):
                part = contents_of(part, requests[name], sheet, ids)
        if request.id_column and find(request.id_column, [*part.descriptors]) is not None:
            part = with_ids_from(part, request.id_column)
        parts[name], ids = part, ids or (part.sample_ids if part.id_column else [])
    return assays.as_one({name: parts[name] for name in names}, sheet, request)


def _has_target(found: Grid | Contents, request: Request) -> bool:
    return not isinstance(found, Grid) or bool({*request.targets} & {*found.names, *found.text(0)})


@contextmanager
def _naming(file: object, *, only_if: bool = True) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not only_if:
            raise
        raise ValueError(f"In {file}: {error}") from error


def _sample_sheet(path: Path, request: Request) -> Contents:
    about_samples = Request(
        targets=request.targets,
        annotations=[*request.descriptors, *(c.column for c in request.conditions)],
        missing=request.missing,
        encoding=request.encoding,
    )
    with _naming(f"the sample sheet {path}"):
        found = read_file(path, about_samples, as_sheet=True)
    return Contents.about(sheet_of(found), notes=found.notes) if isinstance(found, Grid) else found


def _with_cls(path: Path, cls: Path, request: Request) -> Contents:
    labels, notes = read_cls(cls, request)
    found = read_file(path, request)
    if isinstance(found, Grid):
        fitting: Literal["rows", "columns"] = "rows" if len(found) == len(labels) else "columns"
        found = contents_of(found, replace(request, samples_in=request.samples_in or fitting), None)
    return in_order(found.noting(*notes), labels)
