"""All that is decided about a study's table before any model is fitted, decided once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.checks import evidence
from featsieve.checks.cells import behave_as_cells
from featsieve.checks.dependence import Dependence, dependence
from featsieve.checks.leaks import leaks
from featsieve.checks.sketch import Sketch
from featsieve.checks.subject_columns import Subjects, marks_subjects, may_be_id
from featsieve.data.conversion import default_names
from featsieve.data.levels import coded, is_category, levels_of, n_measurements
from featsieve.data.probes import probed_rows
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, SomeRows, Table, columns_of, dense, is_sparse, read
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.assay import FEWEST_FEATURES, is_control_probe
from featsieve.preprocessing.depth import is_mode
from featsieve.preprocessing.kinds import Kinds, Positions, kinds_and_reasons
from featsieve.preprocessing.preprocessor import Preprocessor

IDS, RESTATING = "numbers that identify subjects", "text that restates the target"
MOST_INSPECTED, MOST_ROWS = 100, 6000  # features of a panel, and samples
MANY_WHOLE, ENDS = 30, 3  # of more columns of whole numbers, only those at either end may be ids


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
        titles = _titles(names, table)
        guessed, reasons = kinds_and_reasons(table, names, kinds, assays, normalize, unused)
        used = np.flatnonzero(guessed != "unused")
        single_cells = behave_as_cells(SomeColumns(table, used))
        by_panel = single_cells and samples.target.supervised
        normalize = _normalisation(normalize, guessed, names, assays, by_panel=by_panel)

        # Text that gives the target away is an annotation. A number that does may be a marker.
        suspected = np.setdiff1d(used, keep).astype(int)
        text = suspected[is_category(table)[suspected]]
        codes = np.nan_to_num(_values(table, text), nan=-1)  # being missing can tell, too
        restating = text[leaks(codes, titles[text], samples)]
        traits = _traits(table, titles, guessed)
        numbers = np.intersect1d(list(traits), suspected[guessed[suspected] == "number"])
        numbers = np.array([j for j in numbers if may_be_id(traits[j])], dtype=int)
        values = _preprocessed(table, names, guessed, normalize)
        sketch = Sketch.of(
            SomeColumns(values, np.setdiff1d(used, [*numbers, *restating])), samples.target
        )
        numbers = numbers[[marks_subjects(traits[j], sketch) for j in numbers]]
        left_out = {why: at for why, at in {IDS: numbers, RESTATING: restating}.items() if len(at)}
        for why, at in left_out.items():
            guessed[at], reasons[at] = "unused", f"left out, as {why}"
        if (guessed == "unused").all():
            raise ValueError("The table has no column to use as a feature.")
        suspected = suspected[guessed[suspected] != "unused"]
        _refuse_leaks(SomeColumns(table, suspected), titles[suspected], samples)
        confounded = _on_covariates(samples) if len(suspected) else []  # or nothing is to be learnt
        notes = [f"Left out, as {why}: {listed(titles[at])}." for why, at in left_out.items()]

        descriptors = descriptors.reset_index(drop=True)
        facts = pd.DataFrame(
            {titles[j]: cells for j, cells in traits.items()} | dict(descriptors.items())
        )
        found = Dependence(samples.groups, samples.times)
        if not independent:
            found = dependence(sketch, facts, groups=samples.groups, times=samples.times, ids=ids)
        # A feature is meant to follow the target, unless it tells how the samples were handled.
        features = set(titles[guessed != "unused"])
        is_assay = n_measurements(table) >= FEWEST_FEATURES
        about = [
            name
            for name, cells in facts.items()
            if (name in descriptors and name not in features)
            or (evidence.is_handling(cells) and (is_assay or cells.dtype.kind == "O"))
        ]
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
            notes + _on_kinds(table, titles, guessed),
            list(found.notes),
            confounded + _reservations(table, samples, guessed, assays, facts[about], normalize),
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
        if len(probes := titles[panel][is_control_probe(titles)[panel]]):
            said.append(
                f"The panel holds control probes, {listed(probes, 3)}, which measure the assay and "
                "not the sample. The target may follow how the samples were handled."
            )
        if not samples.target.supervised:
            return said
        chosen = [np.asarray(one[:MOST_INSPECTED], dtype=int) for one in (panel, *fold_panels)]
        columns, rows = np.unique(np.concatenate(chosen)), probed_rows(table, MOST_ROWS)
        some = _preprocessed(SomeRows(table, rows), names, self.kinds, self.normalize)
        values = pd.DataFrame(_values(some, columns), columns=titles[columns])
        values = values.mask(np.isnan(_values(SomeRows(table, rows), columns)))  # a level by now
        samples = replace(samples, groups=self.groups).of_rows(rows)
        covariates = _covariates(samples).rename(columns={name: f"{name} " for name in values})
        in_panel = values.loc[:, np.isin(columns, chosen[0])].join(covariates)
        return [
            *evidence.on_separators(values.join(covariates), samples.target),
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
    if names is None:
        return default_names(table.shape[1])
    return np.array(list(map(str, names)), dtype=object)


def _values(table: Table, columns: HostArray) -> HostArray:
    if not len(columns):  # or a file would be read for nothing
        return np.empty((table.shape[0], 0))
    return dense(columns_of(table, columns)).astype(float)


def _covariates(samples: Samples) -> pd.DataFrame:
    """As numbers, with codes for text."""
    if samples.covariates is None:
        return pd.DataFrame(index=range(samples.size))
    numbers = coded(samples.covariates)[0].reset_index(drop=True).rename(columns=str)
    return numbers.apply(pd.to_numeric).where(numbers.notna()).astype(float)


def _traits(table: Table, titles: HostArray, kinds: HostArray) -> dict[int, pd.Series]:
    """The columns that may rather describe the samples: text, and whole numbers."""
    levels, is_unused = levels_of(table), kinds == "unused"
    is_open = (kinds == "number") | (is_unused & (is_unused.sum() <= MANY_WHOLE))
    numbers = np.flatnonzero(is_open & (not is_sparse(table)))
    probed = dense(read(table, probed_rows(table, 60), numbers))
    whole = numbers[(probed % 1 == 0).all(axis=0)]
    text = list(levels)[:MOST_INSPECTED]
    columns = np.union1d(
        text, whole if len(whole) <= MANY_WHOLE else [*whole[:ENDS], *whole[-ENDS:]]
    ).astype(int)
    traits = {}
    for j, cells in zip(columns.tolist(), _values(table, columns).T, strict=True):
        traits[j] = pd.Series(cells, name=titles[j])
        if j in levels:
            traits[j] = traits[j].map(dict(enumerate(levels[j]))).astype("category")
    return traits


def _refuse_leaks(table: Table, titles: HostArray, samples: Samples) -> None:
    if not len(found := titles[leaks(table, titles, samples)]):
        return
    fault = f"only recode{'s' * (len(found) == 1)} the target, and may be a leak or a true marker"
    if samples.task == "survival":
        fault = "may be another outcome, known only after follow-up"
    raise ValueError(
        f"{listed(map(quoted, found))} {fault}. Give {parameter('exclude', found[0])} to leave it "
        f"out, or {parameter('keep', found[0])} to use it."
    )


def _on_covariates(samples: Samples) -> list[str]:
    """Stops at one that gives the target away. One that the target fixes is only confounded."""
    frame = _covariates(samples)
    found = frame.columns[leaks(frame.to_numpy(), frame.columns.to_numpy(), samples)]
    for name in found:
        outcomes = pd.DataFrame(samples.target.plain()).groupby(frame[name]).nunique()
        if samples.task == "survival" or (outcomes == 1).all(axis=None):
            raise ValueError(
                f"{quoted(name)} gives the target away. Leave it out of {parameter('covariates')}."
            )
    return [
        f"The target fixes the covariate {quoted(name)}, so their effects cannot be told apart."
        for name in found
    ]


def _on_kinds(table: Table, titles: HostArray, kinds: HostArray) -> list[str]:
    said, numbers = [], titles[kinds == "number"]
    if (dense(read(table, probed_rows(table), np.flatnonzero(kinds == "intensity"))) == 0).any():
        said.append(f"Among intensities, 0 is read as a missing value (see {parameter('kinds')}).")
    if "count" in kinds and len(numbers):
        said.append(f"Not taken for counts: {listed(numbers, 5)} (see {parameter('kinds')}).")
    return said


def _normalisation(
    asked: Any,
    kinds: HostArray,
    names: HostArray | None,
    assays: HostArray | None,
    *,
    by_panel: bool,
) -> Any:
    """Counts are divided by their library's size, each assay by its own."""
    counts = np.flatnonzero(kinds == "count")
    if assays is None or len(set(assays)) == 1 or not len(counts):
        usual = ("panel" if by_panel else "library") if len(counts) else None
        return usual if is_mode(asked, "auto") else asked
    features = counts if names is None else names[counts]  # a new file has its own order
    by_assay = pd.Series(features).groupby(np.asarray(assays)[counts], sort=False)
    if is_mode(asked, "auto") or (is_mode(asked, "library") and len(by_assay) > 1):
        return {str(assay): own.tolist() for assay, own in by_assay}
    if len(by_assay) > 1 and not isinstance(asked, str | Mapping | None):
        raise ValueError(
            f"Reference genes give the depth of one assay, and {listed(by_assay.groups)} each hold "
            f"counts. Study them apart, or give {parameter('normalize', 'library')}."
        )
    return asked


def _preprocessed(table: Table, names: HostArray | None, kinds: HostArray, normalize: Any) -> Table:
    """Lazily, since only some columns are read."""
    lazy = SomeColumns(table, np.arange(table.shape[1]))
    return Preprocessor.fit(lazy, names, kinds=kinds, normalize=normalize).apply(lazy)


def _reservations(
    table: Table,
    samples: Samples,
    kinds: HostArray,
    assays: HostArray | None,
    descriptors: pd.DataFrame,
    normalize: Any,
) -> list[str]:
    if not samples.target.supervised:
        return []
    said = evidence.on_descriptors(descriptors, samples)
    assays = np.full(len(kinds), "") if assays is None else np.asarray(assays)
    for assay in pd.unique(assays):
        kind = pd.Series(kinds[(assays == assay) & (kinds != "unused")]).mode().max()
        own = SomeColumns(table, np.flatnonzero((assays == assay) & (kinds == kind)))
        if kind in ("count", "intensity", "number") or (kind == "ct" and normalize is None):
            are_counts = kind == "count" and normalize is not None
            said += evidence.on_totals(own, samples, are_counts=are_counts, assay=assay)
    return said
