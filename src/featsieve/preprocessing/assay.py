"""The kind of one assay's numeric columns, among which may be a few of something else."""

import re
from collections.abc import Callable, Collection, Iterable

import numpy as np
import pandas as pd
from scipy.special import xlogy

from featsieve.data.probes import probed_rows, spread
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, read
from featsieve.messages import parameter
from featsieve.preprocessing.abundances import LEAST_DETECTED, are_counts, are_intensities

CONTROL_PROBE = re.compile(r"AFFX[-_.]|ERCC[-_.]\d{5}|NegControl|NegPrb|BLANK_\d")
CLINICAL = re.compile(
    r"(?i)(age|sex|gender|bmi|weight|height|stage|grade|batch|plate|rin|pmi|smok(er|ing)|years?"
    r"|ecog|psa|mmse|(?-i:LDH|WBC|PLT|HGB|SBP|CEA|CA.?125|ALT|AST|[HL]DL))([\W_].{0,16})?"
)
SEQUENCED = re.compile(
    r"(?i)ENS[A-Z]*[GT]\d|(z?otu|asv|taxon|gene|g)[\W_]?\d|(\w{3}-)?mir-|[dkg]__|[\da-f]{32}"
)
AFTER_LETTERS = re.compile(r"[\W\d_].*")
UNNAMED = ("", "x")  # what is left of names that are only positions
FEWEST_FEATURES, FEWEST_IN_DEPTH = 10, 3  # to make an assay; to show a sample's depth
ENTRIES_PROBED, COLUMNS_PROBED = 2**21, 500
ENDS, MOST_STRANGERS = 10, 50  # columns; other variables are put before or after an assay's
MOST_HITS = 2  # of one gene in a usual sample, as mutations or genotypes; any library has more
MOST_SIGNED = 20
MANY_ZEROS = 0.25
CLEAR_EVIDENCE, CLEAR_MISFIT = 4, 1.5  # a log likelihood ratio; a ratio of deviances
LOWEST_CT, LOWEST_WHOLE_CT, HIGHEST_CT, FAILED_CT = 3, 10, 50, 999
HIGHEST_CODE = 10


def is_control_probe(words: Collection[str]) -> HostArray:
    signed = _matching(re.compile("(POS|NEG)_").match, words)  # many are metabolites, by ion mode
    return _matching(CONTROL_PROBE.match, words) | (signed & (signed.sum() <= MOST_SIGNED))


class Assay:
    def __init__(self, table: Table, names: HostArray | None) -> None:
        width = table.shape[1]
        self.rows = probed_rows(table, int(np.clip(ENTRIES_PROBED // width, 30, 300)))
        self.values = values = dense(read(table, self.rows)).astype(float, copy=False)
        self.low, self.high = np.fmin.reduce(values), np.fmax.reduce(values)
        self.is_whole = ~(np.floor(values) < values).any(axis=0)
        words = [""] * width if names is None else list(map(str, names))
        self.is_sequenced = _matching(SEQUENCED.match, words)
        self.is_stranger, self.is_kin = _strangers_and_kin(words, self.is_sequenced)
        # Among many zeros, a sparse column is one of the rest, and shows the depth too faintly.
        zeros = np.mean(values == 0, axis=0)
        self.is_sparse = (zeros > MANY_ZEROS) & (np.median(zeros) > MANY_ZEROS) & (self.high > 1)
        self.is_stranger &= ~self.is_sparse
        self.by_name = np.full(width, "", dtype=object)
        self.by_name[_matching(CLINICAL.fullmatch, words)] = "it is named as a clinical variable"
        self.by_name[is_control_probe(words)] = "it is a control probe"
        self.is_core = ~self.is_stranger & (self.by_name == "") & (self.low >= 0) & (self.high > 0)

    def guessed_kind(self) -> str:
        core = np.flatnonzero(self.is_core)
        if len(core) < FEWEST_FEATURES or np.mean(self.low < 0) > 0.25:
            return "number"
        values = self.values[:, core]
        if np.median(np.fmax.reduce(values, axis=1, initial=0)) <= MOST_HITS:
            return "number"
        means = np.nansum(values, axis=0) / len(values)
        values = values[:, spread(len(core), COLUMNS_PROBED)]
        values = values[(values > 0).any(axis=1)]
        if are_intensities(values):
            return "intensity"
        are_sequenced = bool(self.is_sequenced[core].mean() > 0.5)
        return "count" if are_counts(values, means, are_sequenced=are_sequenced) else "number"

    def kind_beside(self, references: HostArray) -> str:
        """A reference gene is abundant, so low values are logs, as Ct values are."""
        low, high = np.nanmin(references), np.nanmax(references)
        is_whole = not (references % 1 > 0).any()
        if low >= 0 and (high > HIGHEST_CT or (is_whole and low < LOWEST_WHOLE_CT)):
            return "count"
        if low >= LOWEST_CT and np.nanmedian(self.high) <= HIGHEST_CT:
            return "ct"
        raise ValueError(
            f"The reference genes, at {low:.3g} to {high:.3g}, may be counts or Ct values. "
            f"Say which they are with {parameter('kinds')}: counts are divided by them, and from "
            "'ct' columns they are subtracted."
        )

    def exceptions(self, kind: str) -> HostArray:
        """For each column, why it is not of its assay's kind, or else ""."""
        why, is_code = self.by_name.copy(), self.is_whole & (self.high <= HIGHEST_CODE)
        if kind == "number":
            return why
        if kind == "count":
            ones = np.count_nonzero(self.values == 1, axis=0)  # of so many, some would be a 2
            is_flag = (
                is_code
                & (self.high == 1)
                & (ones**2 > np.where(self.is_stranger, 1, 10) * len(self.rows))
            )
            is_stray = (self.is_whole.mean() > 0.9) & ~self.is_kin
            is_fraction = ~self.is_whole & (is_stray | self._fractions_ignore_depth())
            unlike = is_flag | is_fraction | (self.low < 0)
        elif kind == "ct":
            is_high = (self.values > HIGHEST_CT) & (self.values != FAILED_CT)
            unlike = (self.is_whole & (self.is_whole.mean() < 0.5)) | is_high.any(axis=0)
        else:
            least = np.fmin.reduce(np.where(self.values == 0, np.nan, self.values))
            nears_zero = least < np.minimum(self.high / 5, LEAST_DETECTED)
            is_small = self.is_stranger & (self.high < np.median(least[self.is_core]) / 2)
            unlike = (is_code & (self.high > 0)) | nears_zero | is_small | (self.low < 0)
        why[unlike & (why == "")] = "its values are unlike those of its assay"
        n_measured = np.count_nonzero(self.values > 0, axis=0)
        why[(self.low == self.high) & (n_measured >= FEWEST_FEATURES)] = "it is constant"
        if kind in ("count", "ct"):
            why[self._ignores_depth(why == "", kind)] = "it does not follow the samples' depth"
        return why

    def _fractions_ignore_depth(self) -> bool:
        """Estimated counts follow the depth of the whole ones. Another assay's values do not."""
        whole, others = (np.flatnonzero(self.is_core & (self.is_whole == each)) for each in (1, 0))
        if min(len(whole), len(others)) < FEWEST_FEATURES or len(whole) < len(others) / 4:
            return False
        some = self.values[:, others[spread(len(others), COLUMNS_PROBED)]]
        return bool(np.median(_count_misfits(some, self.values[:, whole])) > CLEAR_MISFIT)

    def _ignores_depth(self, is_open: HostArray, kind: str) -> HostArray:
        """A column with a strange name, at either end of the table or amid one series, is of the
        kind only if it follows the depth. With one such sign, it is unless it clearly does not.
        """
        usual, places = np.flatnonzero(~self.is_stranger), np.arange(len(is_open))
        first, last = places < usual[0] + ENDS, places > usual[-1] - ENDS
        core = self.values[:, self.is_core & is_open]
        # In a targeted panel, the markers may well make up the seeming depth.
        by_place = (first | last) & (kind == "count" and core.shape[1] >= FEWEST_FEATURES)
        tried = (self.is_stranger | by_place) & is_open & ~self.is_kin & ~self.is_sparse
        tried &= self.high > 0
        if not tried.any() or core.shape[1] < FEWEST_IN_DEPTH:
            return tried & False
        values = self.values[:, tried]
        ratios = (_count_misfits if kind == "count" else _ct_misfits)(values, core)
        evidence = np.zeros(len(tried))
        evidence[tried] = np.count_nonzero(values > 0, axis=0) / 2 * np.log(ratios)
        is_clear = evidence > CLEAR_EVIDENCE
        is_clear[tried] &= ratios > CLEAR_MISFIT
        # Whatever lies further out than another variable is a stranger too.
        is_other = is_clear | self.is_stranger | (self.by_name != "")
        outside = (np.cumsum(is_other & last) > 0) | (np.cumsum((is_other & first)[::-1]) > 0)[::-1]
        outside |= self.is_stranger & (self.is_kin.mean() > 0.5)
        return tried & (is_clear | (outside & (evidence > -1)))


def _count_misfits(values: HostArray, core: HostArray) -> HostArray:
    """How much worse each column fits the depth that the `core` columns show than a constant."""
    core = np.nan_to_num(core)
    # Each column has about the same weight, so that no abundant one is the depth by itself.
    depths = core @ (1 / (core.mean(axis=0) + core.mean() / 10))
    values = np.nan_to_num(values[depths > 0])
    return _deviances(values, depths[depths > 0]) / _deviances(values, np.ones(len(values)))


def _ct_misfits(values: HostArray, core: HostArray) -> HostArray:
    values, core = (each - np.nanmean(each, axis=0) for each in (values, core))
    depths = np.nan_to_num(core).mean(axis=1, keepdims=True)
    return (np.nanvar(values - depths, axis=0) + 1e-6) / (np.nanvar(values, axis=0) + 1e-6)


def _deviances(values: HostArray, depths: HostArray) -> HostArray:
    """Poisson's, of each column from means that are in proportion to the depths."""
    expected = np.outer(depths / depths.sum(), values.sum(axis=0)) + 1e-12
    return abs(xlogy(values, values / expected).sum(axis=0)) + 1e-6


def _strangers_and_kin(words: list[str], is_sequenced: HostArray) -> tuple[HostArray, HostArray]:
    """The few names in another style than most, and those of one series, such as P001 and P002."""
    stems = np.array([AFTER_LETTERS.sub("", word) for word in words], object)
    series = pd.factorize(stems)[0]
    in_series = series == np.bincount(series).argmax()
    is_kin = is_sequenced | (in_series & (in_series.mean() > 0.5) & ~np.isin(stems, UNNAMED))
    cases = np.array([word.replace("orf", "").isupper() + 2 * word[:1].islower() for word in words])
    is_usual = is_kin | ((cases == np.bincount(cases).argmax()) & (is_kin.mean() <= 0.5))
    if np.count_nonzero(~is_usual) > MOST_STRANGERS:  # then only those outside all the others
        usual = np.flatnonzero(is_usual)
        is_usual[usual[0] : usual[-1]] = True
    return ~is_usual, is_kin


def _matching(match: Callable[[str], object], words: Iterable[str]) -> HostArray:
    return np.fromiter(map(bool, map(match, words)), dtype=bool)
