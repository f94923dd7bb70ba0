"""What each column is, and so what may be done to its values. The target plays no part."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy

from featsieve.data.columns import Columns
from featsieve.data.levels import is_category, n_measurements
from featsieve.data.probes import probe, probed_rows
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, dense, read, stored_values
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.assay_kinds import (
    FEWEST_FEATURES,
    SEQUENCED,
    are_counts,
    are_intensities,
)

Kinds: TypeAlias = Mapping[Any, str] | Sequence[str] | HostArray | None
Positions: TypeAlias = Sequence[int] | HostArray

KINDS = ("count", "intensity", "ct", "number", "category", "unused")
BECAUSE = {
    "count": "its assay holds sequencing counts",
    "intensity": "its assay's values stop far above zero",
    "ct": "it is on a log scale, and reference genes are named",
    "number": "",
    "category": "it holds text",
}
CONTROL_PROBE = re.compile(
    r"(AFFX[-_.]|ERCC[-_.]\d{5}|(POS|NEG)_[A-H]\b|NegControl|NegPrb|BLANK_\d)"
)
CLINICAL = re.compile(
    r"(?i)(age|sex|gender|bmi|weight|height|stage|grade|batch|plate|rin|pmi|smok(er|ing)|years?)"
    r"([\W_].{0,16})?"
)
ENTRIES_PROBED, COLUMNS_PROBED = 2**22, 500
ENDS, MOST_STRANGERS = 10, 50  # columns; other variables are put before or after an assay's
CLEAR_EVIDENCE = 4  # a log likelihood ratio
LOWEST_CT, HIGHEST_CT, HIGHEST_CODE = 3, 50, 10


def column_kinds(
    table: Table,
    names: HostArray | None,
    given: Kinds = None,
    assays: HostArray | None = None,
    *,
    normalize: Any = None,
    unused: Positions = (),
) -> HostArray:
    """One of `KINDS` for each column: as given, or else as guessed within its assay.

    A `normalize` that the user has set says that there are counts or Ct values to be found.
    """
    return kinds_and_reasons(table, names, given, assays, normalize, unused)[0]


def kinds_and_reasons(
    table: Table,
    names: HostArray | None,
    given: Kinds = None,
    assays: HostArray | None = None,
    normalize: Any = None,
    unused: Positions = (),
) -> tuple[HostArray, HostArray]:
    columns, is_text = Columns(names, table.shape[1]), is_category(table)
    kinds = _given(given, columns, is_text)
    kinds[list(unused)] = "unused"
    if isinstance(normalize, Mapping):
        for features in normalize.values():
            counted = columns.find("normalize", features)
            kinds[counted[(kinds[counted] == "") & ~is_text[counted]]] = "count"
    reasons = np.where(kinds == "", BECAUSE["category"], "as given").astype(object)
    kinds[is_text & (kinds == "")] = "category"
    if not (kinds == "").any():
        return kinds, reasons

    is_by_total = isinstance(normalize, str) and normalize != "auto"
    references = columns.find(
        "normalize", None if isinstance(normalize, str | Mapping) else normalize
    )
    codes = np.zeros(len(kinds)) if assays is None else pd.factorize(np.asarray(assays))[0]
    found = []
    for code in np.unique(codes[kinds == ""]):
        own = np.flatnonzero((codes == code) & (kinds == ""))
        assay = _Assay(SomeColumns(table, own), None if names is None else np.asarray(names)[own])
        with_text = SomeColumns(table, np.flatnonzero((codes == code) & (kinds != "unused")))
        kind = assay.guessed_kind() if n_measurements(with_text) else "number"
        if code in codes[references] and kind != "count":
            kind = assay.kind_beside(dense(read(table, assay.rows, references)))
        found.append((own, assay, kind))
    lacks_counts = is_by_total and "count" not in [*kinds, *(kind for *_, kind in found)]
    for own, assay, guess in found:
        kind = "count" if lacks_counts else guess
        exceptions = np.where(np.isin(own, references), "", assay.exceptions(kind))
        kinds[own] = np.where(exceptions == "", kind, "number")
        because = BECAUSE[kind] if kind == guess else "as `normalize` implies"
        reasons[own] = np.where(exceptions == "", because, exceptions)
    return kinds, reasons


def holds_counts(table: Table) -> bool:
    """Whether every number in a sample of the rows is whole and not negative."""
    values = stored_values(read(table, probed_rows(table)))
    return not ((values < 0) | (np.floor(values) < values)).any()


def is_control_probe(names: HostArray) -> HostArray:
    return _matching(CONTROL_PROBE.match, names)


def _given(given: Kinds, columns: Columns, is_text: HostArray) -> HostArray:
    """The kinds that the user states, and "" for the rest. A name overrules a pattern."""
    kinds = np.full(columns.width, "", dtype=object)
    if given is None:
        return kinds
    if isinstance(given, pd.Series):
        given = given.to_dict()
    stated = set(given.values() if isinstance(given, Mapping) else np.ravel(given).tolist())
    if unknown := stated - set(KINDS):
        raise ValueError(f"{quoted(unknown.pop())} is no kind. The kinds are {listed(KINDS)}.")
    if isinstance(given, Mapping):
        found = [(columns.find(parameter("kinds"), key), kind) for key, kind in given.items()]
        for positions, kind in sorted(found, key=lambda pair: -len(pair[0])):
            spares_text = len(positions) > 1 and kind != "unused"
            kinds[positions[~is_text[positions]] if spares_text else positions] = kind
    elif np.shape(given) == kinds.shape:
        kinds[:] = given
    else:
        raise ValueError(f"{parameter('kinds')} needs a dict, or {len(kinds):,} kinds in order.")
    if len(wrong := np.flatnonzero(is_text & ~np.isin(kinds, ["", "category", "unused"]))):
        raise ValueError(f"{columns.title(wrong[0])} holds text, so it can only be a category.")
    return kinds


class _Assay:
    """The numeric columns of one assay, among which may be a few of something else."""

    def __init__(self, table: Table, names: HostArray | None) -> None:
        self.table, self.names, width = table, names, table.shape[1]
        self.rows = probed_rows(table, int(np.clip(ENTRIES_PROBED // width, 60, 300)))
        values = read(table, self.rows).astype(float)
        if sparse.issparse(values):
            self.low, self.high = (
                one.toarray().ravel() for one in (values.nanmin(0), values.nanmax(0))
            )
            values.data = np.nan_to_num(values.data)
            fractions = values.copy()
            fractions.data = np.floor(values.data) < values.data
        else:
            self.low, self.high = np.fmin.reduce(values), np.fmax.reduce(values)
            values = np.nan_to_num(values, copy=False)
            fractions = np.floor(values) < values
        self.means, self.is_whole = values.mean(axis=0), fractions.sum(axis=0) == 0
        self.is_stranger, self.is_kin = _strangers_and_kin(names, width)
        self.by_name = np.full(width, "", dtype=object)
        if names is not None:
            self.by_name[_matching(CLINICAL.fullmatch, names)] = (
                "it is named as a clinical variable"
            )
            self.by_name[is_control_probe(names)] = "it is a control probe"
        self.core = np.flatnonzero(~self.is_stranger & (self.by_name == "") & ~(self.low < 0))

    def guessed_kind(self) -> str:
        core = self.core[self.high[self.core] > 0]
        if len(core) < FEWEST_FEATURES or np.mean(self.low < 0) > 0.25:
            return "number"
        values = probe(SomeColumns(self.table, core), COLUMNS_PROBED)[1]
        values = values[(values > 0).any(axis=1)]
        values = values[:, (values > 0).any(axis=0)]
        if not values.size:
            return "number"
        if are_intensities(values):
            return "intensity"
        names = None if self.names is None else self.names[core]
        return "count" if are_counts(values, self.means[core], names) else "number"

    def kind_beside(self, references: HostArray) -> str:
        """A reference gene is abundant, so low values are logs, as Ct values are."""
        low, high = np.nanmin(references), np.nanmax(references)
        if low >= 0 and high > HIGHEST_CT:
            return "count"
        if low >= LOWEST_CT and np.median(self.high) <= HIGHEST_CT:
            return "ct"
        raise ValueError(
            f"The reference genes, at {low:.3g} to {high:.3g}, may be counts or Ct values. "
            f"Say which they are with {parameter('kinds')}: counts are divided by them, and from "
            "'ct' columns they are subtracted."
        )

    def exceptions(self, kind: str) -> HostArray:
        """For each column, why it is not of its assay's kind, or else ""."""
        why = self.by_name.copy()
        if kind == "number":
            return why
        is_code = self.is_whole & (self.high <= HIGHEST_CODE)
        if kind == "count":
            # Of so many ones, counting would have made some a 2.
            is_flag = self.is_whole & (self.high == 1) & (self.means**2 * len(self.rows) > 10)
            unlike = is_flag | (~self.is_whole & (self.is_whole.mean() > 0.5) & self.is_stranger)
            why[(why == "") & self._ignores_depth()] = "it does not rise with the samples' depth"
        elif kind == "ct":
            unlike = (is_code & ~self.is_kin) | (self.high > HIGHEST_CT)
        else:
            least = np.nanquantile(self.high[self.core], 0.05) / 2
            unlike = (is_code & (self.high > 0)) | (self.is_stranger & (self.high < least))
        why[unlike] = "its values are unlike those of its assay"
        if kind != "ct":
            why[self.low < 0] = "it has negative values"
        if len(self.rows) >= FEWEST_FEATURES:
            why[(self.low == self.high) & (self.low != 0)] = "it is constant"
        return why

    def _ignores_depth(self) -> HostArray:
        """A column with a strange name at either end of the table is a count only if it rises with
        the depth. With only one of those signs, it is a count unless it clearly does not.
        """
        ignores = np.zeros(self.table.shape[1], dtype=bool)
        usual, positions = np.flatnonzero(~self.is_stranger), np.arange(len(ignores))
        at_ends = (positions < usual[0] + ENDS) | (positions > usual[-1] - ENDS)
        tried = self.is_stranger | (at_ends & ~self.is_kin)
        tried = np.flatnonzero(tried & (self.high > 0) & (self.low >= 0))
        if not len(tried) or len(self.core) < FEWEST_FEATURES:
            return ignores
        # Each column has about the same weight, so that no abundant one is the depth by itself.
        weights = 1 / (self.means[self.core] + self.means[self.core].mean() / 10 + 1e-9)
        others = read(self.table, self.rows, self.core)
        depths = (others if sparse.issparse(others) else np.nan_to_num(others)) @ weights
        values = np.nan_to_num(dense(read(self.table, self.rows, tried)))[depths > 0]
        ratios = _deviances(values, depths[depths > 0]) / _deviances(values, np.ones(len(values)))
        evidence = np.count_nonzero(values, axis=0) / 2 * np.log(ratios)
        is_clear = (evidence > CLEAR_EVIDENCE) & (ratios > 1.5)
        ignores[tried] = np.where((self.is_stranger & at_ends)[tried], evidence > -1, is_clear)
        return ignores


def _deviances(values: HostArray, depths: HostArray) -> HostArray:
    """Poisson's, of each column from means that are in proportion to the depths."""
    expected = np.outer(depths / depths.sum(), values.sum(axis=0)) + 1e-12
    return abs(xlogy(values, values / expected).sum(axis=0)) + 1e-6


def _strangers_and_kin(names: HostArray | None, width: int) -> tuple[HostArray, HostArray]:
    """The few names in another style than most, and those of one series, such as ENSG or OTU."""
    is_kin = np.zeros(width, dtype=bool)
    if names is None:
        return is_kin, is_kin
    words = list(map(str, names))
    series = pd.Series([re.split(r"[\W\d_]", word, maxsplit=1)[0] for word in words])
    is_usual = is_kin = (series == series.mode()[0]).to_numpy()
    if is_kin.mean() <= 0.5:
        cases = np.array(
            [word.replace("orf", "").isupper() + 2 * word[:1].islower() for word in words]
        )
        is_usual, is_kin = cases == np.bincount(cases).argmax(), np.zeros(width, dtype=bool)
    is_kin = is_kin | _matching(SEQUENCED.match, names)
    is_usual = is_usual | is_kin
    if np.count_nonzero(~is_usual) > MOST_STRANGERS:  # then only those outside all the others
        usual = np.flatnonzero(is_usual)
        is_usual[usual[0] : usual[-1]] = True
    return ~is_usual, is_kin


def _matching(match: Any, names: HostArray) -> HostArray:
    return np.array([match(str(name)) is not None for name in names], dtype=bool)
