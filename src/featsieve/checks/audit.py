"""All that is decided about a study's table before any model is fitted, decided once."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.checks import evidence
from featsieve.checks.cells import behave_as_cells
from featsieve.checks.dependence import Dependence, dependence
from featsieve.checks.leaks import leaks
from featsieve.checks.sketch import Sketch
from featsieve.checks.subject_columns import FEWEST_SUBJECTS, Subjects, numeric_ids, possible_ids
from featsieve.data.levels import coded, is_category, levels_of, n_measurements
from featsieve.data.probes import probed_rows
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, SomeRows, Table, columns_of, dense
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.assay import FEWEST_FEATURES, is_control_probe
from featsieve.preprocessing.kinds import Kinds, Positions, kinds_and_reasons
from featsieve.preprocessing.preprocessor import Preprocessor

IDS, RESTATING = "numbers that identify subjects", "text that restates the target"
MOST_INSPECTED, MOST_ROWS = 100, 6000  # features of a panel, and samples


@dataclass(frozen=True)
class Audit:
    kinds: HostArray
    reasons: HostArray  # for each column's kind
    left_out: dict[str, HostArray]  # positions by reason; their kind is "unused"
    normalize: Any
    single_cells: bool
    groups: HostArray | None
    times: HostArray | None
    subjects: Subjects | None  # the column or part of the ids that the groups were found in
    notes: list[str]
    related: list[str]  # a note on the rows that are kept together, if any were found
    reservations: list[str]

    @classmethod
    def of(
        cls,
        table: Table,
        samples: Samples,
        *,
        names: HostArray | None,
        ids: Any,
        descriptors: pd.DataFrame,
        assays: HostArray | None = None,
        kinds: Kinds = None,
        normalize: Any = "auto",
        keep: Positions = (),
        unused: Positions = (),
        independent: bool = False,
    ) -> Self:
        """Stops at a leak. `keep` holds the columns that the user has vouched for."""
        titles, descriptors = _titles(names, table), descriptors.reset_index(drop=True)
        guessed, reasons = kinds_and_reasons(table, names, kinds, assays, normalize, unused)
        suspected = np.setdiff1d(np.flatnonzero(guessed != "unused"), keep).astype(int)
        left_out = _left_out(table, titles, samples, guessed, suspected)
        for reason, positions in left_out.items():
            guessed[positions], reasons[positions] = "unused", f"left out, as {reason}"
        if not len(used := np.flatnonzero(guessed != "unused")):
            raise ValueError("The table has no column to use as a feature.")
        _refuse_leaks(table, titles, samples, np.intersect1d(used, suspected))

        single_cells = behave_as_cells(SomeColumns(table, used))
        if isinstance(normalize, str) and normalize == "auto":
            normalize = _normalisation(guessed, names, assays)
            if normalize == "library" and single_cells and samples.target.supervised:
                normalize = "panel"
        found = Dependence(samples.groups, samples.times)
        if not independent:
            numbers = np.union1d(np.flatnonzero(guessed == "number"), left_out.get(IDS, used[:0]))
            facts: dict[Any, Any] = {
                titles[j]: cells for j, cells in possible_ids(table, numbers).items()
            }
            facts |= _categories(table, titles, used)
            comparable = SomeColumns(_preprocessed(table, names, guessed, normalize), used)
            found = dependence(
                SomeColumns(table, used),
                Sketch.of(comparable, samples.target),
                pd.DataFrame(facts | dict(descriptors.items())),
                groups=samples.groups,
                times=samples.times,
                ids=ids,
            )
        samples = replace(samples, groups=found.groups)
        return cls(
            guessed,
            reasons,
            left_out,
            normalize,
            single_cells,
            found.groups,
            found.times,
            found.subjects,
            [f"Left out, as {why}: {listed(titles[at])}." for why, at in left_out.items()],
            list(found.notes),
            _reservations(table, titles, samples, guessed, assays, descriptors, normalize),
        )

    def about_panel(
        self,
        table: Table,
        samples: Samples,
        names: HostArray | None,
        panel: HostArray,
        fold_panels: list[HostArray],
    ) -> list[str]:
        """Further reservations, on the features that were chosen and on the covariates."""
        titles, said = _titles(names, table), []
        if len(probes := titles[panel][is_control_probe(titles[panel])]):
            said.append(
                f"The panel holds control probes, {listed(probes, 3)}, which measure the assay and "
                "not the sample. The target may follow how the samples were handled."
            )
        if not samples.target.supervised:
            return said
        chosen = [np.asarray(one[:MOST_INSPECTED], dtype=int) for one in (panel, *fold_panels)]
        columns, rows = np.unique(np.concatenate(chosen)), probed_rows(table, MOST_ROWS)
        some = _preprocessed(SomeRows(table, rows), names, self.kinds, self.normalize)
        values = pd.DataFrame(
            dense(columns_of(some, columns)), columns=titles[columns], dtype=float
        )
        samples = replace(samples, groups=self.groups).of_rows(rows)
        covariates = _covariates(samples).reset_index(drop=True)
        in_panel = values.loc[:, np.isin(columns, chosen[0])].join(covariates, rsuffix=" ")
        return [
            *evidence.on_separators(values.join(covariates, rsuffix=" "), samples.target),
            *evidence.on_missing_values(in_panel, samples, table.shape[1]),
            *said,
        ]

    def columns_table(
        self, names: HostArray | None, assays: HostArray | None = None
    ) -> pd.DataFrame:
        """Each column's kind, and why."""
        features = _titles(names, self.kinds[None])
        facts = {"feature": features, "assay": assays, "kind": self.kinds, "why": self.reasons}
        return pd.DataFrame({title: cells for title, cells in facts.items() if cells is not None})


def _titles(names: HostArray | None, table: Table) -> HostArray:
    titles = (f"x{j}" for j in range(table.shape[1])) if names is None else map(str, names)
    return np.array(list(titles), dtype=object)


def _covariates(samples: Samples) -> pd.DataFrame:
    """As numbers, with codes for text."""
    if samples.covariates is None:
        return pd.DataFrame(index=range(samples.size))
    numbers = coded(samples.covariates)[0].rename(columns=str)
    return numbers.apply(pd.to_numeric).where(numbers.notna()).astype(float)


def _categories(table: Table, titles: HostArray, used: HostArray) -> dict[str, Any]:
    """The features of text that have enough levels to be subjects."""
    levels = levels_of(table)
    columns = np.intersect1d([j for j in levels if len(levels[j]) >= FEWEST_SUBJECTS], used)
    if not len(columns := columns[:MOST_INSPECTED].astype(int)):
        return {}
    codes = np.nan_to_num(dense(columns_of(table, columns)), nan=-1).astype(int).T
    return {
        titles[j]: pd.Categorical.from_codes(own, pd.Index(levels[j], dtype=object))
        for j, own in zip(columns, codes, strict=True)
    }


def _left_out(
    table: Table, titles: HostArray, samples: Samples, kinds: HostArray, suspected: HostArray
) -> dict[str, HostArray]:
    """Text that gives the target away is an annotation. A number that does may be a marker."""
    if not samples.target.supervised:
        return {}
    restating = text = suspected[is_category(table)[suspected]]
    if len(text):
        codes = np.nan_to_num(
            dense(columns_of(table, text)), nan=-1
        )  # a missing value can tell too
        restating = text[leaks(codes, titles[text], samples)]
    numbers = suspected[kinds[suspected] == "number"]
    ids = numeric_ids(table, samples.target, titles, numbers, np.flatnonzero(kinds != "unused"))
    found = {IDS: np.array(ids, dtype=int), RESTATING: restating}
    return {reason: positions for reason, positions in found.items() if len(positions)}


def _refuse_leaks(table: Table, titles: HostArray, samples: Samples, suspected: HostArray) -> None:
    if not len(suspected):  # nothing is to be learnt
        return
    covariates = _covariates(samples)
    for values, names, are_features in [
        (SomeColumns(table, suspected), titles[suspected], True),
        (covariates.to_numpy(), covariates.columns.to_numpy(), False),
    ]:
        if not len(found := names[leaks(values, names, samples)]):
            continue
        one = len(found) == 1
        fault = (
            f"only {'recodes' if one else 'recode'} the target, and may be a leak or a true marker"
        )
        if samples.task == "survival":
            fault = f"{'looks' if one else 'look'} like another outcome, known only after follow-up"
        remedy = f"Leave it out of {parameter('covariates')}."
        if are_features:
            remedy = (
                f"Give {parameter('exclude', found[0])} to leave it out, or "
                f"{parameter('keep', found[0])} to use it."
            )
        raise ValueError(f"{listed(map(quoted, found))} {fault}. {remedy}")


def _normalisation(kinds: HostArray, names: HostArray | None, assays: HostArray | None) -> Any:
    """Counts are divided by their library's size, each assay by its own."""
    if not len(counts := np.flatnonzero(kinds == "count")):
        return None
    if assays is None or len(set(assays)) == 1:
        return "library"
    features = (
        counts if names is None else np.asarray(names)[counts]
    )  # a new file has its own order
    by_assay = pd.Series(features).groupby(np.asarray(assays)[counts], sort=False)
    return {str(assay): own.tolist() for assay, own in by_assay}


def _preprocessed(table: Table, names: HostArray | None, kinds: HostArray, normalize: Any) -> Table:
    """Lazily, since only some columns are read."""
    lazy = SomeColumns(table, np.arange(table.shape[1]))
    return Preprocessor.fit(lazy, names, kinds=kinds, normalize=normalize).apply(lazy)


def _reservations(
    table: Table,
    titles: HostArray,
    samples: Samples,
    kinds: HostArray,
    assays: HostArray | None,
    descriptors: pd.DataFrame,
    normalize: Any,
) -> list[str]:
    if not samples.target.supervised:
        return []
    if n_measurements(table) >= FEWEST_FEATURES:  # a data frame has no sheet of its own
        others = np.flatnonzero((kinds == "number") | is_category(table))
        for j in [j for j in others if evidence.HANDLING.fullmatch(titles[j])][:MOST_INSPECTED]:
            cells = pd.Series(dense(columns_of(table, np.array([j])))[:, 0])
            if cells.nunique() < len(cells) / 3 and not (cells % 1).any():  # KIT is also a gene
                descriptors = descriptors.assign(**{titles[j]: cells.astype("category")})
    said = evidence.on_descriptors(descriptors, samples)
    assays = np.full(len(kinds), "") if assays is None else np.asarray(assays)
    for assay in pd.unique(assays):
        kind = pd.Series(kinds[(assays == assay) & (kinds != "unused")]).mode().max()
        own = SomeColumns(table, np.flatnonzero((assays == assay) & (kinds == kind)))
        if kind in ("count", "intensity", "number"):
            are_counts = kind == "count" and normalize is not None
            said += evidence.on_totals(own, samples, are_counts=are_counts, assay=assay)
    return said
