"""Making labels out of cells as people type them."""

import re
from collections.abc import Collection
from unicodedata import normalize

import numpy as np
import pandas as pd

from featsieve.data.numbers import as_numbers
from featsieve.data.spellings import EXACT_BELOW, NO_NUMBER, as_text
from featsieve.messages import listed, quoted
from featsieve.tasks.inference import MOST_NUMBERED_CLASSES

CODES_FOR_NO_LABEL = (-9, -99, -999, -9999)
GENOTYPE = re.compile(r"(([a-z])/?\2 ?)+", re.I)


def tidied(column: pd.Series, missing: Collection[str]) -> pd.Series:
    """Numbers if every cell is one. Otherwise, and for categories, text in one spelling."""
    if column.dtype.kind == "f" or (column.dtype.kind in "iu" and column.max() < EXACT_BELOW):
        floats = column.astype(float)
        return floats.mask(floats.isin(as_numbers(missing)))
    codes, distinct = pd.factorize(column.astype(object))
    words = np.array([*map(_typed, distinct), ""], dtype=object)
    numbers = as_numbers(words)
    is_missing = np.array([word in missing for word in words])
    if column.dtype != "category" and _are_numbers(
        words[~is_missing], numbers[~is_missing], len(column)
    ):
        is_missing |= np.isin(numbers, as_numbers(missing))
        return pd.Series(
            np.where(is_missing, np.nan, numbers)[codes], column.index, name=column.name
        )
    counts = np.bincount(codes % len(words), minlength=len(words))
    labels = np.full(len(words), None, dtype=object)
    labels[~is_missing] = _commonest_spellings(
        words[~is_missing], numbers[~is_missing], counts[~is_missing]
    )
    return pd.Series(labels[codes], column.index, dtype=object, name=column.name)


def as_codes(labels: pd.Series) -> pd.Series:
    """Numbers for labels that spell their own codes, as `1:DECEASED` does."""
    if labels.dtype.kind != "O":
        return labels
    codes = pd.Series(as_numbers(labels.str.split(":").str[0]), labels.index, name=labels.name)
    return codes if codes.count() == labels.count() else labels


def codes_for_no_label(labels: pd.Series, id_column: str | None) -> list[float]:
    """PLINK also writes 0 for no label, beside its 1 for a control and 2 for a case."""
    codes = [] if (code := _code_far_below(labels)) is None else [code]
    is_plink = (id_column, labels.name) == ("IID", "PHENOTYPE")
    if is_plink and set(labels.dropna()) - set(codes) == {0, 1, 2}:
        codes.append(0)
    return codes


def _code_far_below(labels: pd.Series) -> float | None:
    """A value such as -9, if it stands far below the rest where no measurement would."""
    if labels.dtype.kind != "f" or (code := labels.min()) not in CODES_FOR_NO_LABEL:
        return None
    others = labels[labels > code]
    is_apart = others.min() >= 0 or (others.min() > code / 2 and (others % 1 > 0).any())
    is_far = others.min() - code > others.max() - others.min()
    is_code = is_far or (labels == code).sum() > 1 or others.nunique() <= 3
    return float(code) if is_apart and is_code and others.nunique() > 1 else None


def narrowed(column: pd.Series) -> pd.Series:
    """Whole numbers as integers, so that class 1 is not shown as 1.0."""
    exact = column.dtype.kind == "f" and (column.abs() < EXACT_BELOW).all()
    return column.astype(np.int64) if exact and (column % 1 == 0).all() else column


def merged_spellings(cells: pd.Series, labels: pd.Series) -> list[str]:
    if labels.dtype.kind != "O":
        return []
    pairs = pd.DataFrame({"cell": cells.astype(object), "label": labels}).dropna().drop_duplicates()
    merged = {
        f"{quoted(as_text(cell))} as {quoted(label)}"
        for cell, label in pairs.to_numpy()
        if _typed(cell) != label
    }
    return [f"Read the label {listed(sorted(merged))}."] if merged else []


def stray_text(labels: pd.Series) -> np.ndarray:
    """The rows of infinities, or of the few words among many different numbers."""
    if labels.dtype.kind == "f":
        return np.flatnonzero(np.isinf(labels))
    codes, distinct = pd.factorize(labels)
    is_word = np.append(np.isnan(as_numbers(distinct)), False)  # a missing value has the code -1
    measured = len(distinct) - is_word.sum() > max(MOST_NUMBERED_CLASSES / 2, 4 * is_word.sum())
    return np.flatnonzero(is_word[codes] & measured)


def folded(word: str) -> str:
    """What the ways of typing one label share."""
    return word if GENOTYPE.fullmatch(word) else normalize("NFKC", word).casefold().rstrip(".")


def _typed(cell: object) -> str:
    return normalize("NFC", " ".join(as_text(cell).strip("\0").split()))


def _are_numbers(words: np.ndarray, numbers: np.ndarray, n_rows: int) -> bool:
    """Not if that would merge labels: ids too long for a float, or the codes 1.1 and 1.10."""
    is_number = np.isfinite(numbers)
    if not is_number.any() or any(word.lower() not in NO_NUMBER for word in words[~is_number]):
        return False
    if any(word.isdigit() for word in words[numbers >= EXACT_BELOW]):
        return False
    fractions = np.flatnonzero(is_number)[numbers[is_number] % 1 > 0]
    merges = len(set(numbers[fractions])) < len(set(words[fractions]))
    return not (merges and len(words) <= n_rows / 2)


def _commonest_spellings(words: np.ndarray, numbers: np.ndarray, counts: np.ndarray) -> list[str]:
    keys = [*map(_shared_by_spellings, words, numbers.tolist())]
    if len(set(keys)) == 1:  # as with A and a, the spelling is all that tells them apart
        return list(words)
    spellings: dict[object, str] = {}
    for position in np.argsort(-counts, kind="stable"):
        spellings.setdefault(keys[position], words[position])
    return [spellings[key] for key in keys]


def _shared_by_spellings(word: str, number: float) -> object:
    if number.is_integer() and abs(number) < EXACT_BELOW:
        return number
    return folded(word)
