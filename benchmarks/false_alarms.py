"""How often the checks act on sound data, and how often on data with a known fault."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.common import markdown, parser_for
from benchmarks.scale import atlas
from featsieve import PanelModel, Sieve
from featsieve.checks.audit import Audit
from featsieve.checks.ranges import Ranges
from featsieve.checks.shift import TrainingCohort, classes_of
from featsieve.data.samples import Samples
from featsieve.preprocessing.kinds import column_kinds
from featsieve.preprocessing.preprocessor import Preprocessor
from featsieve.tasks.target import unit_columns

DRAWS = 200
SPLITS, PANELS = 10, (3, 10, 20)
ROWS, COLUMNS = 120, 200

Draw = Callable[[np.random.Generator], bool]


def audit_of(X: np.ndarray, samples: Samples, names: object = None, **sheet: object) -> Audit:
    return Audit.of(X, samples, names=names, ids=None, descriptors=pd.DataFrame(sheet))


def is_dependent(X: np.ndarray, y: np.ndarray, **sheet: object) -> bool:
    task = "regression" if y.dtype.kind == "f" else "classification"
    return bool(audit_of(X, Samples.of(len(y), y, task), **sheet).related)


def stops(X: np.ndarray, samples: Samples) -> bool:
    try:
        audit_of(X, samples)
    except ValueError:
        return True
    return False


def best(X: np.ndarray, samples: Samples, size: int) -> np.ndarray:
    """The columns that are most correlated with the target."""
    correlations = unit_columns(np.nan_to_num(X)).T @ unit_columns(samples.target.as_numbers())
    return np.argsort(-abs(correlations).max(axis=1))[:size]


def independent(rng: np.random.Generator, width: int = COLUMNS, classes: int = 2) -> bool:
    """Sorted by class, with ids that spell the class."""
    y = np.arange(ROWS) * classes // ROWS
    X = rng.normal(size=(ROWS, width)) + rng.normal(size=(classes, width))[y]
    return is_dependent(X, y, id=[f"type{label}_{row}" for row, label in enumerate(y)])


def batches(rng: np.random.Generator) -> bool:
    batch, y = np.arange(ROWS) * 8 // ROWS, rng.integers(2, size=ROWS)
    X = rng.normal(size=(ROWS, COLUMNS)) + 0.5 * rng.normal(size=(8, COLUMNS))[batch]
    return is_dependent(X, y, batch=batch.astype(str), age=rng.integers(20, 80, ROWS))


def skewed(rng: np.random.Generator) -> bool:
    X = np.exp(
        rng.normal(size=(ROWS, 3)) @ rng.normal(size=(3, 50)) / 2 + rng.normal(size=(ROWS, 50))
    )
    return is_dependent(X, rng.normal(size=ROWS))


def visits(rng: np.random.Generator, correlation: float, width: int, *, named: bool) -> bool:
    who = rng.permutation(np.arange(ROWS) // 3)
    X = correlation**0.5 * rng.normal(size=(ROWS // 3, width))[who]
    X += (1 - correlation) ** 0.5 * rng.normal(size=X.shape)
    return is_dependent(X, who % 2, **({"code": who.astype(str)} if named else {}))


def walks(rng: np.random.Generator) -> bool:
    values = rng.normal(size=(ROWS, 21)).cumsum(axis=0)
    return is_dependent(values[:, 1:], values[:, 0])


def sorted_by_age(rng: np.random.Generator) -> bool:
    y, age = np.arange(ROWS) * 2 // ROWS, np.sort(rng.uniform(-4, 4, (2, ROWS // 2))).ravel()
    X = rng.normal(size=(ROWS, COLUMNS)) + np.outer(age, rng.normal(size=COLUMNS))
    return is_dependent(X, y)


def counted(rng: np.random.Generator, shape: tuple[int, int], *, counts: bool) -> bool:
    """Unnamed whole numbers that rise and fall together: counts, or rounded measurements."""
    means = np.outer(rng.lognormal(0, 0.4, shape[0]), rng.lognormal(3.5, 1.2, shape[1]))
    values = means * rng.gamma(10, 0.1, shape)
    return "count" in column_kinds(rng.poisson(values) if counts else values.round(), None)


def depth(rng: np.random.Generator, deeper: float) -> bool:
    y = np.arange(40) % 2
    depths = rng.lognormal(0, 0.3, len(y)) * deeper**y
    counts = rng.poisson(np.outer(depths, rng.lognormal(3, 1.5, COLUMNS)))
    return bool(audit_of(counts, Samples.of(len(y), y, None)).reservations)


def plates(rng: np.random.Generator, agreeing: float) -> bool:
    """Among ten other columns of the sheet that have nothing to do with the target."""
    y, X = np.arange(80) % 2, rng.normal(size=(80, 20))
    sheet = {f"batch {levels}": rng.integers(levels, size=80) for levels in range(2, 12)}
    plate = y ^ (rng.random(80) > agreeing)
    return bool(audit_of(X, Samples.of(80, y, None), plate=plate, **sheet).reservations)


def endpoint(rng: np.random.Generator, *, planted: bool) -> bool:
    """Beside a marker with a hazard ratio of 3 for a standard deviation, in three forms."""
    X = rng.normal(size=(ROWS, 50))
    event, end = rng.exponential(3 ** -X[:, 0]), rng.exponential(1.5, ROWS)
    time = np.minimum(event, end)
    X[:, 1], X[:, 2] = np.exp(-X[:, 0]), X[:, 0] > 0
    if planted:
        X[:, 3] = 12 * np.minimum(time, event * rng.uniform(0.3, 1, ROWS))
    return stops(X, Samples.of(ROWS, np.c_[time, event < end], "survival"))


def leak(rng: np.random.Generator, *, planted: bool) -> bool:
    y, X = np.arange(24) % 2, rng.poisson(rng.lognormal(-1, 1.5, 5000), (24, 5000))
    if planted:
        X[:, 0] = y
    return stops(X, Samples.of(len(y), y, None))


def is_shifted(train: np.ndarray, classes: np.ndarray, new: np.ndarray) -> bool:
    names = np.arange(train.shape[1])
    far = Ranges.of(train).problem(new, names)
    return bool(far or TrainingCohort.of(train, classes).problem(new, names))


def next_cohort(rng: np.random.Generator, cases: float, shift: float) -> bool:
    """Ten markers, on which the classes differ by one standard deviation."""
    y, new = np.arange(100) % 2, rng.random(30) < cases
    train, later = (8 + rng.normal(size=(len(c), 10)) + c[:, None] for c in (y, new))
    return is_shifted(train, y, later + shift)


SIMULATIONS: list[tuple[str, str, str, Draw]] = [
    ("Dependence", "none", "2 classes", independent),
    ("Dependence", "none", "20 classes of 6", lambda rng: independent(rng, classes=20)),
    ("Dependence", "none", "5 features", lambda rng: independent(rng, width=5)),
    ("Dependence", "none", "8 batches, and ages", batches),
    ("Dependence", "none", "skewed, correlated features", skewed),
    (
        "Dependence",
        "replicates",
        "r = 0.99, 10 features",
        lambda r: visits(r, 0.99, 10, named=False),
    ),
    ("Dependence", "replicates", "r = 0.5, no id", lambda r: visits(r, 0.5, COLUMNS, named=False)),
    ("Dependence", "replicates", "r = 0.3, no id", lambda r: visits(r, 0.3, COLUMNS, named=False)),
    ("Dependence", "replicates", "r = 0.1, an id", lambda r: visits(r, 0.1, COLUMNS, named=True)),
    ("Dependence", "series", "20 random walks", walks),
    ("Dependence", "none", "sorted by class and age", sorted_by_age),
    ("Counts", "none", "150 x 40, rounded", lambda rng: counted(rng, (150, 40), counts=False)),
    ("Counts", "none", "30 x 40, rounded", lambda rng: counted(rng, (30, 40), counts=False)),
    ("Counts", "counts", "150 x 40", lambda rng: counted(rng, (150, 40), counts=True)),
    ("Counts", "counts", "30 x 2,000", lambda rng: counted(rng, (30, 2000), counts=True)),
    ("Sheet", "none", "80 samples, 11 columns", lambda rng: plates(rng, 0.5)),
    ("Sheet", "a plate", "80% agree with the class", lambda rng: plates(rng, 0.8)),
    ("Endpoint", "none", "a strong marker", lambda rng: endpoint(rng, planted=False)),
    ("Endpoint", "progression", "in another unit", lambda rng: endpoint(rng, planted=True)),
    ("Depth", "none", "40 samples", lambda rng: depth(rng, 1)),
    ("Depth", "twice as deep", "40 samples", lambda rng: depth(rng, 2)),
    ("Leak", "none", "24 x 5,000 low counts", lambda rng: leak(rng, planted=False)),
    ("Leak", "a copy of y", "24 x 5,000 low counts", lambda rng: leak(rng, planted=True)),
    ("Shift", "none", "30 samples, half cases", lambda rng: next_cohort(rng, 0.5, 0)),
    ("Shift", "none", "30 samples, all cases", lambda rng: next_cohort(rng, 1, 0)),
    ("Shift", "1 SD", "30 samples, half cases", lambda rng: next_cohort(rng, 0.5, 1)),
    ("Shift", "2 SD", "30 samples, half cases", lambda rng: next_cohort(rng, 0.5, 2)),
]


def simulated(_: Path) -> str:
    rows = [
        [check, fault, data, sum(draw(np.random.default_rng(seed)) for seed in range(DRAWS))]
        for check, fault, data, draw in SIMULATIONS
    ]
    return markdown("Simulations", ["Check", "Fault", "Data", f"Alarms in {DRAWS}"], rows)


def held_out_alarms(X: np.ndarray, samples: Samples) -> Iterator[tuple[str, bool]]:
    """Panels chosen on 70% of the subjects, and parts of the rest as the next cohort."""
    rng, subjects, classes = (
        np.random.default_rng(0),
        samples.subjects(),
        classes_of(samples.target),
    )
    for _ in range(SPLITS):
        new = (rng.permutation(subjects.max() + 1) < 0.3 * subjects.max())[subjects]
        ranking = best(X[~new], samples.of_rows(np.flatnonzero(~new)), max(PANELS))
        for size in PANELS:
            values = X[:, ranking[:size]]
            parts = {
                "A held-out part": values[new],
                "Its samples of one class": values[new & (classes == rng.choice(classes[new]))],
                "Five of its samples": rng.permutation(values[new])[:5],
                "One of its samples": rng.permutation(values[new])[:1],
                "The part, shifted by 2 SD": values[new] + 2 * np.nanstd(values, axis=0),
            }
            for name, part in parts.items():
                yield name, is_shifted(values[~new], classes[~new], part)


def findings(X: np.ndarray, samples: Samples, names: np.ndarray | None) -> tuple[Audit, list[str]]:
    audit = audit_of(X, samples, names)
    panel = best(X, samples, 10)
    return audit, [*audit.reservations, *audit.about_panel(X, samples, names, panel, [])]


def real(folder: Path) -> str:
    """Every `.npz` under the folder, with its `groups` as the subjects if it has any."""
    rows, alarms, files = [], Counter[str](), sorted(folder.rglob("*.npz"))
    rng, n_shuffled = np.random.default_rng(0), 0
    for file in files:
        stored = np.load(file)
        X, y, names = stored["X"].astype(float), stored["y"], stored.get("feature_names")
        task = str(stored.get("task", "classification"))
        samples = Samples.of(len(y), y, task, stored.get("groups"))
        audit, reservations = findings(X, samples, names)
        changed = sorted(set(audit.kinds) - {"number"})
        rows += [[file.stem, said] for said in (*changed, *audit.related, *reservations)]
        for _ in range(SPLITS):
            n_shuffled += bool(findings(X, Samples.of(len(y), rng.permutation(y), task), names)[1])
        X = Preprocessor.fit(X, names, kinds=audit.kinds, normalize=audit.normalize).apply(X)
        for name, alarm in held_out_alarms(X, samples):
            alarms[name] += alarm
    trials = len(files) * SPLITS
    rows.append(["All, targets shuffled", f"a reservation in {n_shuffled} of {trials}"])
    return markdown(f"Findings on {len(files)} sets", ["Set", "Finding"], rows) + markdown(
        "The next cohort",
        ["New samples", f"Stops in {trials * len(PANELS)}"],
        [*map(list, alarms.items())],
    )


def cost(_: Path) -> str:
    """CPU seconds. A study makes six fits or more on all or most rows, and its resamples."""
    rng, rows = np.random.default_rng(0), []
    tables = {
        "100 x 10,000": (rng.normal(size=(100, 10_000)), np.arange(100) % 2),
        "Atlas, 100,000 x 20,000, sparse": atlas(100_000)[:2],
    }
    for name, (X, y) in tables.items():
        start, samples = process_time(), Samples.of(len(y), y, None)
        audit = audit_of(X, samples)
        audit.about_panel(X, samples, None, np.arange(100), [])
        checked = process_time()
        PanelModel(Sieve(20), normalize=audit.normalize, random_state=0).fit(X, y)
        rows.append([name, f"{checked - start:.2f}", f"{process_time() - checked:.2f}"])
    return markdown("CPU seconds", ["Table", "The audit", "One fit of a model"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (simulated, real, cost)}
    options = parser_for(__doc__, list(parts)).parse_args()
    for name in options.sets:
        table = parts[name](options.data)
        (options.out / f"false-alarms-{name}.md").write_text(table, encoding="utf-8")
        print(table, flush=True)


if __name__ == "__main__":
    main()
