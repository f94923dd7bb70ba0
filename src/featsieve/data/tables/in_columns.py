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
from featsieve.data.names import distinguished, plain
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME, SAMPLE_NAME, texts
from featsieve.data.tables import kinds
from featsieve.data.tables.blocks import one_block, with_blocks_named
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_rows import samples_in_rows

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
CLASS = re.compile(r"label|class|condition|status|phenotype|diagnosis", re.I)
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
    facts = [*grid.padded(facts), *facts_in_titles(grid, request)]
    if name_column not in grid.named(*request.targets):
        titles = [row for row in grid.padded(grid.titles) if row not in facts]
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
    descriptors = contents.descriptors.copy()
    about_features = [grid.names[j] for j, why in reasons.items() if why == NOT_SAMPLES]
    layout = {"block": block, "not_samples": about_features}
    for name, row in zip(distinguished([row[0] for row in facts]), facts, strict=True):
        descriptors[name] = np.array(row, object)[samples]
    # The header holds the ids, unless it holds the classes. A row may then hold the ids.
    corner, header = grid.names[name_column], pd.Series(grid.names, dtype=object)[samples]
    id_rows = [
        row
        for row in descriptors.columns
        if SAMPLE_NAME.fullmatch(row) and descriptors[row].is_unique
    ]
    is_classes = name_column in grid.named(*request.targets) or (id_rows and not header.is_unique)
    is_asked = name_column in grid.named(*request.descriptors)
    name = distinguished([*descriptors, corner if is_classes or is_asked else SAMPLE_ID])[-1]
    descriptors[name] = header.set_axis(descriptors.index)
    if id_column := next(iter(id_rows), None) if is_classes else name:
        descriptors[id_column] = pd.Series(texts(descriptors[id_column]), dtype=object)
    return replace(
        contents,
        descriptors=descriptors,
        id_column=id_column,
        lines=None if id_column else lambda row: f"sample {row + 1}",
        layout={key: value for key, value in layout.items() if value},
        notes=["Each sample is a column of the file.", *contents.notes],
    ).leaving_out((grid.names[j], reasons[j]) for j in sorted(reasons) if grid.names[j])


def facts_in_titles(grid: Grid, request: Request) -> list[list[str]]:
    """The rows above the header that give each column's class, or a fact that was asked for."""
    asked = set(map(plain, [*request.descriptors, *(c.column for c in request.conditions)]))
    asked -= set(map(plain, grid.names))
    rows = grid.padded(grid.titles)
    filled = [row for row in rows if sum(map(bool, row)) > len(row) / 2 and row.count(row[0]) == 1]
    return [row for row in filled if plain(row[0]) in asked or CLASS.fullmatch(row[0])]


def _not_features(grid: Grid, names: list[str]) -> dict[int, str]:
    """Why each row that is no feature is none, as far as its name and its flags tell."""
    found = {row: kinds.FLAGGED for row, name in enumerate(names) if name.startswith(FLAGGED_NAMES)}
    for column in grid.headed(FLAG):
        flagged = np.isin([cell.lower() for cell in grid.text(column)], ["+", "true", "1", "yes"])
        found |= dict.fromkeys(np.flatnonzero(flagged).tolist(), kinds.FLAGGED)
    labels = [name or first for name, first in zip(names, grid.text(0), strict=True)]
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
    named = [*range(first), *grid.headed(GENE_FACT, GENE_NAME, ID_NAME, FLAG)]
    named += [j for j, name in enumerate(grid.names) if name in request.usual("not_samples", ())]
    reasons = dict.fromkeys([*kinds.of_text(grid), *named], NOT_SAMPLES)
    columns = [j for j in range(first, len(grid.names)) if j != name_column and j not in excluded]
    rows = {}
    if sheet is not None:
        match = best_match(sheet, [grid.names[j] for j in columns], request)
        rows = {j: row for j, row in zip(columns, match.rows.tolist(), strict=True) if row >= 0}
    if rows:
        reasons = {j: reasons.get(j, UNLISTED) for j in range(len(grid.names)) if j not in rows}
    empty = {*np.flatnonzero(np.isnan(grid.numbers).all(axis=0)).tolist()}
    empty -= {*grid.with_text, *named}
    headings = {j: grid.names[j] for j in columns if j not in reasons}
    block, words = one_block(headings, request, rows)
    reasons |= dict.fromkeys(headings.keys() - set(block), OTHER_BLOCKS)
    unlisted = [j for j, why in reasons.items() if why == UNLISTED]
    unlike = set(_unlike_samples(grid, [*block, *unlisted])) - rows.keys()
    reasons |= dict.fromkeys(sorted(unlike), NOT_SAMPLES)
    reasons |= dict.fromkeys(empty, kinds.EMPTY) | dict.fromkeys(excluded, kinds.EXCLUDED)
    return {j: why for j, why in reasons.items() if j != name_column and j not in kept}, words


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
