"""How people write missing values and numbers, and how they name their id columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsieve.data.numbers import as_numbers

NO_LABEL = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?", "."}
    | {"[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]"}
    | {"\\N", "'--"}
)
# No class to predict, in any letter case, though a feature or a covariate may have such a level.
UNKNOWN = frozenset(
    {"unknown", "missing", "n.a.", "n/a", "not available", "not applicable", "not reported"}
    | {"not provided", "not collected", "not recorded", "not evaluated", "not specified"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
)
# These can name a class, as in "+" and "-", but never a number.
NO_NUMBER = frozenset(
    {*map(str.lower, NO_LABEL), *UNKNOWN, "none", "-", "--", "\u2013", "\u2014"}
    | {"filtered", "undetermined", "no ct", "no cq"}
)
EXACT_BELOW = 2**53  # larger whole numbers merge as floats
TRUTHS = {"true": 1.0, "false": 0.0}
NAMED_NUMBERS = TRUTHS | {"inf": np.inf, "infinity": np.inf}

_SUBJECT = "patient|subject|donor|individual|participant|person|mouse|animal"
_NUMBER = r"[\W_]*(id|no\.?|nr\.?|num|number|code|name)?"
SAMPLE_NAME = re.compile(rf"i?id|barcode|(sample|row|record|{_SUBJECT}){_NUMBER}", re.I)
ID_NAME = re.compile(
    rf"(?i:|unnamed: \d+|index|#|no\.?|{SAMPLE_NAME.pattern})"
    r"|.*+(?<=[\W_](?i:id)|[a-z]I[Dd])"
)
GENE_NAME = re.compile(
    r"id_ref|(ensembl|entrez|hgnc|hugo)[\W_]*(gene)?[\W_]*(id|symbol)?|clade_name|accession"
    r"|(# ?|pg\.|majority.)?(gene|probe|probe[\W_]*set|transcript|protein|feature|symbol|peptide"
    r"|metabolite|compound|lipid|mirna|otu|asv|taxon|pathway|peak)s?"
    r"[\W_]*(id|identification|name|symbol|group|family|accession)?s?",
    re.I,
)


def _grouped(thousands: str, decimal: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+(?:[{decimal}]\d+)?"


EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SHOWS_DECIMAL = {
    mark: re.compile(rf"[-+]?\d*[{mark}]\d+(?:[eE][-+]?\d+)?|{_grouped(other, mark)}")
    for mark, other in (".,", ",.")
}
_SPACERS = " '\u00a0\u202f\u2019"


@dataclass(frozen=True)
class Notation:
    """The marks in a file's numbers. A number with any other mark is not read as one."""

    decimal: str = "."
    thousands: str = ""

    @classmethod
    def of(cls, cells: Iterable[str], decimal: str | None, point_is_usual: bool) -> "Notation":
        """The notation with the given decimal mark, or else the one that the cells prove."""
        telling = [cell for cell in map(str.strip, cells) if not EITHER_MARK.fullmatch(cell)]
        points, commas = (sum(map(bool, map(_SHOWS_DECIMAL[m].fullmatch, telling))) for m in ".,")
        if decimal is None and not points and not commas:
            return cls("." if point_is_usual else "")
        decimal = decimal or ("," if commas > points else ".")
        return cls(decimal, "." if decimal == "," else ",")

    def numbers(self, words: np.ndarray) -> np.ndarray:
        """The number that each word spells, or NaN."""
        grouped = re.compile(_grouped(self.thousands + _SPACERS, self.decimal or "!"))
        marks = {".": "!", self.decimal or "!": ".", "\u2212": "-"}
        plain, ungrouped = (
            str.maketrans(marks | dict.fromkeys(dropped, ""))
            for dropped in ("", self.thousands + _SPACERS)
        )

        def respelled(word: str) -> str:
            if word.isdigit():
                return word
            return word.translate(ungrouped if grouped.fullmatch(word.lstrip("\u2212")) else plain)

        numbers = np.array([NAMED_NUMBERS.get(word.lower(), np.nan) for word in words], float)
        could_be_number = np.array([not word[:1].isalpha() for word in words], bool)
        numbers[could_be_number] = as_numbers(map(respelled, words[could_be_number]))
        return numbers


def as_text(value: object) -> str:
    """A cell as a spreadsheet shows it: 7 for 7.0, and nothing for NaN."""
    if isinstance(value, float):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value).strip()


def texts(cells: Iterable[object]) -> list[str]:
    """Cells as a spreadsheet shows them, with "" for a missing value of any type."""
    column = pd.Series(list(cells), dtype=object)
    return [*map(as_text, np.where(column.isna(), "", column))]
