"""The table of file formats. Each has a function that reads it, and one entry here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from featsieve.data.contents import Contents
from featsieve.data.files import STANDARD_INPUT, Source
from featsieve.data.formats import (
    adat,
    annotated,
    arff,
    arrays,
    delimited,
    excel,
    gct,
    h5ad,
    parquet,
    r,
    repositories,
    svmlight,
    tenx,
)
from featsieve.data.request import Request
from featsieve.data.tables.grid import Grid
from featsieve.messages import listed, parameter

Reader = Callable[[Source, Request], Grid | Contents]


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Source], bool]
    read: Reader
    options: tuple[str, ...] = ()  # fields of Request that are refused for a format without them
    read_sheet: Reader | None = None  # if the file is read otherwise as a sample sheet


def ending(*suffixes: str) -> Callable[[Source], bool]:
    return lambda source: source.path.name.lower().endswith(suffixes)


# The first that recognises a file reads it. Binary formats come first, since the rest decode it.
FORMATS = (
    Format(".h5ad", ending(".h5ad"), h5ad.read_anndata, ("layer", "on_disk")),
    Format("Zarr", h5ad.is_zarr, h5ad.read_anndata, ("layer", "on_disk")),
    Format(".h5", ending(".h5", ".hdf5"), tenx.read_h5, ("layer", "on_disk")),
    Format("10x folders", tenx.is_tenx, tenx.read_tenx),
    Format(".mat", ending(".mat"), arrays.read_matlab, ("layer",)),
    Format(".npz", ending(".npz"), arrays.read_npz, ("layer",)),
    Format("R data", ending(".rds", ".rdata", ".rda"), r.read_r, ("layer",), r.read_samples),
    Format("Parquet", ending(".parquet", ".pq"), parquet.read_parquet),
    Format("BIOM", ending(".biom"), annotated.read_biom),
    Format("workbooks", excel.is_workbook, excel.read_excel, ("sheet",)),
    Format(
        "GEO series matrices",
        repositories.is_geo,
        repositories.read_geo,
        (),
        repositories.read_samples,
    ),
    Format("mwTab", repositories.is_mwtab, repositories.read_mwtab, (), repositories.read_factors),
    Format(".adat", adat.is_adat, adat.read_adat),
    Format("GCT", gct.is_gct, gct.read_gct),
    Format("ARFF", arff.is_arff, arff.read_arff),
    Format("svmlight", svmlight.is_svmlight, svmlight.read_svmlight),
    Format("delimited text", lambda source: True, delimited.read_delimited),
)


def read_file(path: Path, request: Request, *, as_sheet: bool = False) -> Grid | Contents:
    """A table whose samples are yet to be found, or the contents of a format that says where."""
    if path != STANDARD_INPUT:
        path.stat()  # every format then reports a missing file in the same words
    source = Source(path, request.encoding)
    format_ = next(format_ for format_ in FORMATS if format_.recognises(source))
    if not request.is_one_of_several:
        _check_options(format_, request)
    read = format_.read_sheet if as_sheet and format_.read_sheet else format_.read
    found = read(source, request)
    return replace(found, notes=[*source.notes, *found.notes])


def _check_options(format_: Format, request: Request) -> None:
    for option in dict.fromkeys(option for other in FORMATS for option in other.options):
        if getattr(request, option) and option not in format_.options:
            takers = listed(other.name for other in FORMATS if option in other.options)
            raise ValueError(f"{parameter(option)} applies to {takers}; not to {format_.name}.")
