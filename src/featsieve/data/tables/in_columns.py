"""Tables with one sample a column, and so one gene a row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from featsieve.data.aliases import by_merit, second_names
from featsieve.data.contents import SAMPLE_ID, Contents
from featsieve.data.ids import best_match
from featsieve.data.names import distinguished, find, plain
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME, SAMPLE_NAME, texts
from featsieve.data.tables import kinds
from featsieve.data.tables.blocks import one_block, with_blocks_named
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.data.tables.margins import facts_in_titles, padded

NOT_SAMPLES = "columns that describe the features"
UNLISTED = "columns that the sample sheet does not list"
OTHER_BLOCKS = "columns outside the block that was read"
GENE_FACT = re.compile(
    r"((gene|transcript|effective)[\W_]*)?(length|width|start|end|stop|strand|biotype)"
    r"|chr|chrom|chromosome|pos(ition)?|gc([\W_]*content)?|description"
    r"|(n\.|# |number ?(of )?)(\w+[. ])*(sequences|peptides|psms?)|proteotypic|(precursor.)?charge"
    r"|(row |average )?(m/?z|rt|retention.time|mass(.to.charge)?)(med|min|max| ?[\[(]min.)?"
    r"|reference.?intensity|max.?pep.?prob|score"
    r"|(base)?mean|log2?.?(fc|fold.?change)|lfcse|stat|padj|(adj.)?[pq].?val(ue)?|fdr",
    re.I,
)
FEWEST_ROWS, ROWS_PROBED, LEAST_LIKENESS = 20, 500, 0.6  # to tell samples by their correlation
# What HTSeq, STAR and spreadsheets append to the genes.
TALLY = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?)")
# How search engines mark the proteins that are not from the sample.
FLAG = re.compile(r"(potential.|is.?)?(contaminant|reverse|decoy)|only.identified.by.site", re.I)
FLAGGED_NAMES = ("CON__", "REV__", "contam_", "rev_sp|", "DECOY_")


def samples_in_columns(
    grid: Grid,
    request: Request,
    name_column: int = 0,
    first_sample: int = 0,
    sheet: pd.DataFrame | None = None,
    facts: Sequence[Sequence[str]] = (),
) -> Contents:
    """`facts` are further rows about the samples, each with its name in its first cell."""
    facts = [*padded(facts, grid), *facts_in_titles(grid, request)]
    if find(grid.names[name_column], request.targets) is None:
        titles = [row for row in padded(grid.titles, grid) if row not in facts]
        grid = with_blocks_named(grid, titles, request)
    first_sample = max(first_sample, grid.index_columns)
    reasons, block = _reasons(grid, request, name_column, first_sample, sheet)
    samples = np.delete(np.arange(len(grid.names)), [name_column, *reasons])
    if not len(samples):
        raise ValueError("The table has no column of numbers to use as a sample.")
    turned = grid.turned(name_column, samples)
    candidates = (grid.text(j) for j in by_merit(grid.names) if j in reasons)
    if aliases := second_names(turned.names, candidates):
        names = [name or alias for name, alias in zip(turned.names, aliases, strict=True)]
        turned = replace(turned, names=names, aliases=aliases)
    contents = samples_in_rows(turned, request, known=_not_features(grid, turned.names))
    headings = distinguished([row[0] for row in facts])
    above = {
        name: np.array(row, object)[samples] for name, row in zip(headings, facts, strict=True)
    }
    contents = replace(contents, descriptors=contents.descriptors.assign(**above))
    left_out = dict(contents.left_out)
    for column, reason in sorted(reasons.items()):
        if grid.names[column]:
            left_out[reason] = [*left_out.get(reason, []), grid.names[column]]
    header = pd.Series([grid.names[j] for j in samples], dtype=object, name=grid.names[name_column])
    return replace(
        _with_header(contents, header, request),
        left_out=left_out,
        layout={"block": block} if block else {},
        notes=["Each sample is a column of the file.", *contents.notes],
    )


def _with_header(contents: Contents, header: pd.Series, request: Request) -> Contents:
    """The header holds the ids, unless it holds the classes. A row may then hold the ids."""
    corner, descriptors = str(header.name), contents.descriptors
    id_rows = [
        str(name)
        for name, cells in descriptors.items()
        if SAMPLE_NAME.fullmatch(str(name)) and cells.is_unique
    ]
    is_target = bool(corner) and find(corner, request.targets) is not None
    is_classes = is_target or (bool(id_rows) and not header.is_unique)
    is_asked = bool(corner) and find(corner, request.descriptors) is not None
    name = distinguished([*descriptors, corner if is_classes or is_asked else SAMPLE_ID])[-1]
    id_column = next(iter(id_rows), None) if is_classes else name
    descriptors = descriptors.assign(**{name: header})
    if id_column is not None:
        descriptors[id_column] = pd.Series(texts(descriptors[id_column]), dtype=object)
    return replace(
        contents,
        descriptors=descriptors,
        id_column=id_column,
        lines=None if id_column else lambda row: f"sample {row + 1}",
    )


def _not_features(grid: Grid, names: list[str]) -> dict[int, str]:
    """Why each row that is no feature is none, as far as its name and its flags tell."""
    found = {row: kinds.FLAGGED for row, name in enumerate(names) if name.startswith(FLAGGED_NAMES)}
    for column in (j for j, name in enumerate(grid.names) if FLAG.fullmatch(name)):
        flagged = np.isin([cell.lower() for cell in grid.text(column)], ["+", "true", "1", "yes"])
        found |= dict.fromkeys(np.flatnonzero(flagged).tolist(), kinds.FLAGGED)
    labels = (
        names
        if all(names)
        else [name or first for name, first in zip(names, grid.text(0), strict=True)]
    )
    tallies = compress(range(len(names)), map(TALLY.fullmatch, labels))
    return found | dict.fromkeys(tallies, kinds.TOTALS)


def _reasons(
    grid: Grid, request: Request, name_column: int, first: int, sheet: pd.DataFrame | None
) -> tuple[dict[int, str], str]:
    """Why each column that is no sample is none, and the words that head the samples' block."""
    kept, excluded = (
        {j for j, name in enumerate(grid.names) if plain(name) in wanted}
        for wanted in (set(map(plain, request.keep)), set(map(plain, request.exclude)))
    )
    text = [j for j in grid.with_text if kinds.kind_of_text(grid, j)]
    named = [
        j
        for j, name in enumerate(grid.names)
        if j < first
        or any(usual.fullmatch(name) for usual in (GENE_FACT, GENE_NAME, ID_NAME, FLAG))
    ]
    reasons = dict.fromkeys([*text, *named], NOT_SAMPLES)
    columns = [j for j in range(first, len(grid.names)) if j != name_column and j not in excluded]
    rows = {} if sheet is None else _rows_in(sheet, grid, columns, request)
    if rows:
        reasons = {j: reasons.get(j, UNLISTED) for j in range(len(grid.names)) if j not in rows}
    empty = set(kinds.empty(grid)) - set(grid.with_text) - set(named)
    headings = {j: grid.names[j] for j in columns if j not in reasons}
    block, words = one_block(headings, request, rows)
    reasons |= dict.fromkeys(headings.keys() - set(block), OTHER_BLOCKS)
    reasons |= dict.fromkeys([] if rows else _unlike_samples(grid, block), NOT_SAMPLES)
    reasons |= dict.fromkeys(empty, kinds.EMPTY) | dict.fromkeys(excluded, kinds.EXCLUDED)
    return {j: why for j, why in reasons.items() if j != name_column and j not in kept}, words


def _rows_in(
    sheet: pd.DataFrame, grid: Grid, columns: list[int], request: Request
) -> dict[int, int]:
    rows = best_match(sheet, [grid.names[j] for j in columns], request).rows
    return {j: row for j, row in zip(columns, rows.tolist(), strict=True) if row >= 0}


def _unlike_samples(grid: Grid, columns: list[int]) -> list[int]:
    """Among numbered samples that rise and fall together, the few columns that do neither."""
    unnumbered = np.array([not re.search(r"\d", grid.names[j]) for j in columns])
    if len(grid) < FEWEST_ROWS or not 0 < unnumbered.sum() < len(columns) - 2:
        return []
    ranks = pd.DataFrame(grid.numbers[:: len(grid) // ROWS_PROBED + 1, columns]).rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        likeness = ranks.fillna(0).corrwith(ranks.loc[:, ~unnumbered].mean(axis=1)).fillna(0)
    usual = likeness[~unnumbered].median()
    unlike = unnumbered & (usual > LEAST_LIKENESS) & (likeness < LEAST_LIKENESS * usual)
    return [*compress(columns, unlike)]
