"""Second names of features, such as the symbols beside Ensembl ids."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from featsieve.data.lists import Catalogue
from featsieve.data.matching import matched, matched_features
from featsieve.data.spellings import GENE_NAME, NO_NUMBER

# From the name that people know best.
HEADINGS = (
    re.compile(
        r"((hgnc|hugo|gene)[\W_]*)?symbols?|(external_)?gene[\W_]*names?|(pg.)?genes?", re.I
    ),
    re.compile(r"assay|analyte|((feature|protein|compound|metabolite)[\W_]*)?names?", re.I),
    re.compile(r"description|taxon(omy)?", re.I),
    GENE_NAME,
    re.compile(r"(olink|uniprot)[\W_]*(id)?", re.I),
)


def by_merit(headings: Sequence[str]) -> list[int]:
    """The positions of the headings that promise names of features, the best first."""
    found = (j for usual in HEADINGS for j, name in enumerate(headings) if usual.fullmatch(name))
    return list(dict.fromkeys(found))


def second_names(names: Sequence[str], candidates: Iterable[Sequence[str]]) -> list[str]:
    """The first candidate that tells features apart and is no copy of their names."""
    for cells in candidates:
        pairs = zip(names, cells, strict=True)
        aliases = [
            "" if cell == name or cell.lower() in NO_NUMBER else cell for name, cell in pairs
        ]
        if len(set(aliases) - {""}) > min(1, len(names) - 1):
            return aliases
    return []


def named(typed: Iterable[str], names: Sequence[str], aliases: Sequence[str]) -> set[int]:
    """The features that the user means: those with these names, or else these second names."""
    catalogue = Catalogue(names, aliases, None)
    return {position for name in typed for position in catalogue.named(name)}


def matched_by_either(
    wanted: Sequence[str], names: Sequence[str], aliases: Sequence[str]
) -> np.ndarray:
    """Each wanted feature's position or -1, by its name or by a second name that it alone has."""
    if not wanted:
        return np.zeros(0, dtype=int)
    columns = matched_features(wanted, names)
    if not len(aliases) or (columns >= 0).all():
        return columns
    counts, taken = Counter(aliases), set(columns.tolist())
    free = [
        alias if counts[alias] == 1 and j not in taken else "" for j, alias in enumerate(aliases)
    ]
    return np.where(columns >= 0, columns, matched(wanted, free))
