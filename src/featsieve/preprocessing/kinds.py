"""What each column is, and so what may be done to its values. The target plays no part."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from featsieve.data.columns import Columns
from featsieve.data.levels import is_category, n_measurements
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, dense, read
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.abundances import NARROW
from featsieve.preprocessing.assay import Assay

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
        assay = Assay(SomeColumns(table, own), None if names is None else np.asarray(names)[own])
        with_text = SomeColumns(table, np.flatnonzero((codes == code) & (kinds != "unused")))
        is_assay = len(own) > NARROW or n_measurements(with_text)
        kind = assay.guessed_kind() if is_assay else "number"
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
