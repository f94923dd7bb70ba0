"""The options that say how to read a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter, validators

if TYPE_CHECKING:
    from featsieve.data.dataset import Dataset

DataFile = Annotated[Path, Parameter(allow_leading_hyphen=True)]  # "-" is standard input


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Where the labels are, and the answers to what a file leaves open.

    Parameters
    ----------
    target
        The column that holds the labels. Repeat it for several outputs.
    labels
        A sample sheet, joined by sample id, or a CLS file. Can be repeated.
    id_column
        The column that holds the sample ids.
    keep
        A feature to use although it looks like an id, an annotation or a leak. Can be repeated.
    exclude
        A column to leave out. Also a pattern such as 'HLA-*', @FILE for a list, or a true-or-false
        column of var. Can be repeated.
    absent_as_zero
        For a saved model: a feature that the file lacks was not detected, and is 0.
    where
        Keep the samples that meet a condition, such as 'site!=Oslo' or 'age>=18'. Can be repeated.
    assay
        A name for each file's assay, in their order. By default, the file's name.
    feature_column
        The column of a long table that names the features.
    value_column
        The column of a long table that holds the values.
    block
        The words that head the columns to read, where each sample has several.
    samples_in
        Whether each sample is a row or a column of the table.
    header_line
        The line or row of the column names, which chooses one of several tables; 0 for none.
    sheet
        The sheet of a workbook.
    delimiter
        The character between cells, or "tab".
    decimal
        The decimal mark, a point or a comma. The other one then separates thousands.
    encoding
        The encoding of text files, such as cp1251.
    missing
        Another spelling of a missing value, such as ND. Can be repeated.
    layer
        The layer of an .h5ad file to read, or "raw"; the matrix of an R, .mat or .npz file.
    on_disk
        Leave the matrix of an .h5ad file on disk. By default, when it is over 1 GB.
    """

    target: Annotated[list[str] | None, Parameter(alias="-t")] = None
    labels: list[Path] | None = None
    id_column: str | None = None
    keep: list[str] | None = None
    exclude: list[str] | None = None
    absent_as_zero: Annotated[bool | None, Parameter(negative="")] = None
    where: list[str] | None = None
    assay: list[str] | None = None
    feature_column: str | None = None
    value_column: str | None = None
    block: str | None = None
    samples_in: Literal["rows", "columns"] | None = None
    header_line: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: Annotated[Literal[".", ","] | None, Parameter(show_choices=False)] = None
    encoding: str | None = None
    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    layer: str | None = None
    on_disk: Annotated[bool | None, Parameter(negative="--in-memory")] = None

    def read(self, file: Path | Sequence[Path], **further: Any) -> "Dataset":
        from featsieve.data.reading import read_dataset

        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.delimiter in ("tab", r"\t"):
            given["delimiter"] = "\t"
        return read_dataset(file, **given, **further)
