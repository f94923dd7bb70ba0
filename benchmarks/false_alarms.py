"""How often the checks act on sound data, and how often on data with a known fault."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif

from benchmarks.common import markdown, parser_for
from benchmarks.scale import atlas
from featsieve import PanelModel, Sieve
from featsieve.checks.dependence import dependence
from featsieve.checks.depth import depth_follows_target, normalisation_for
from featsieve.checks.leaks import recodings
from featsieve.checks.outcome import Outcome
from featsieve.checks.ranges import Ranges
from featsieve.checks.shift import TrainingCohort
from featsieve.checks.sketch import Sketch
from featsieve.data.samples import Samples
from featsieve.evaluation.safeguards import (
    Sheet,
    chosen_normalisation,
    depth_caveats,
    kept_together,
    refuse_leaks,
    separation_alerts,
)
from featsieve.preprocessing.normalisation import normalised

DRAWS = 200
SPLITS, PANELS = 10, (3, 10, 20)
ROWS, COLUMNS = 120, 200

Draw = Callable[[np.random.Generator], bool]


def outcome_of(y: np.ndarray) -> Outcome:
    return Outcome.of(y, classes=y.dtype.kind != "f")


def is_dependent(X: np.ndarray, y: np.ndarray, **facts: object) -> bool:
    return bool(dependence(X, Sketch.of(X, outcome_of(y)), pd.DataFrame(facts)).notes)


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


def depth(rng: np.random.Generator, deeper: float) -> bool:
    y = np.arange(40) % 2
    depths = rng.lognormal(0, 0.3, len(y)) * deeper**y
    counts = rng.poisson(np.outer(depths, rng.lognormal(3, 1.5, COLUMNS)))
    return depth_follows_target(counts, outcome_of(y))


def leak(rng: np.random.Generator, *, planted: bool) -> bool:
    y, X = np.arange(24) % 2, rng.poisson(rng.lognormal(-1, 1.5, 5000), (24, 5000))
    if planted:
        X[:, 0] = y
    return bool(recodings(X, pd.Series(y)))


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


def held_out_alarms(
    X: np.ndarray, classes: np.ndarray, subjects: np.ndarray
) -> Iterator[tuple[str, bool]]:
    """Panels by the F test on 70% of the subjects, and parts of the rest as the next cohort."""
    rng = np.random.default_rng(0)
    for _ in range(SPLITS):
        new = (rng.permutation(subjects.max() + 1) < 0.3 * subjects.max())[subjects]
        with np.errstate(all="ignore"):
            strengths = f_classif(np.nan_to_num(X[~new]), classes[~new])[0]
        for size in PANELS:
            values = X[:, np.argsort(-np.nan_to_num(strengths))[:size]]
            parts = {
                "A held-out part": values[new],
                "Its samples of one class": values[new & (classes == rng.choice(classes[new]))],
                "Five of its samples": rng.permutation(values[new])[:5],
                "One of its samples": rng.permutation(values[new])[:1],
                "The part, shifted by 2 SD": values[new] + 2 * np.nanstd(values, axis=0),
            }
            for name, part in parts.items():
                yield name, is_shifted(values[~new], classes[~new], part)


def real(folder: Path) -> str:
    """Every `.npz` under the folder, with its `groups` as the subjects if it has any."""
    rows, alarms, files = [], Counter[str](), sorted(folder.rglob("*.npz"))
    for file in files:
        stored = np.load(file)
        X, y = stored["X"], stored["y"]
        outcome = Outcome.of(
            y, classes=str(stored.get("task", "classification")) == "classification"
        )
        leaks = recodings(X, pd.Series(y.reshape(len(y), -1)[:, 0]))
        normalize = normalisation_for(X, outcome)
        X = normalised(X, normalize, None)
        given = pd.factorize(stored["groups"])[0] if "groups" in stored else None
        found = dependence(X, Sketch.of(X, outcome), pd.DataFrame(), groups=given)
        subjects = np.arange(len(X)) if given is None else given
        actions = ["stopped at a leak"] * bool(leaks) + ["normalised"] * bool(normalize)
        if found.times is not None:
            actions.append("taken as a series")
        elif found.notes:
            actions.append(f"{subjects.max() + 1} units kept as {found.groups.max() + 1} groups")
        if actions:
            rows.append([file.stem, ", ".join(actions)])
        for name, alarm in held_out_alarms(X, outcome.kinds(), subjects):
            alarms[name] += alarm
    trials = len(files) * SPLITS * len(PANELS)
    return markdown(f"Actions on {len(files)} sets", ["Set", "Action"], rows) + markdown(
        "The next cohort", ["New samples", f"Stops in {trials}"], [*map(list, alarms.items())]
    )


def cost(_: Path) -> str:
    """CPU seconds. A study makes six fits or more on all or most rows, and its resamples."""
    rng, rows = np.random.default_rng(0), []
    tables = {
        "100 x 10,000": (rng.normal(size=(100, 10_000)), np.arange(100) % 2),
        "Atlas, 100,000 x 20,000, sparse": atlas(100_000)[:2],
    }
    for name, (X, y) in tables.items():
        start = process_time()
        samples, cohort = Sheet.of(X, X, None), Samples.of(len(y), y, None)
        refuse_leaks(samples, cohort, np.arange(0))
        normalize = chosen_normalisation(samples, cohort, "auto")[0]
        kept_together(samples, cohort, normalize)
        depth_caveats(samples, cohort, normalize)
        separation_alerts(samples, cohort, normalize, [np.arange(100)])
        checked = process_time()
        PanelModel(Sieve(20), normalize=normalize, random_state=0).fit(X, y)
        rows.append([name, f"{checked - start:.2f}", f"{process_time() - checked:.2f}"])
    return markdown("CPU seconds", ["Table", "All checks", "One fit of a model"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (simulated, real, cost)}
    options = parser_for(__doc__, list(parts)).parse_args()
    for name in options.sets:
        table = parts[name](options.data)
        (options.out / f"false-alarms-{name}.md").write_text(table, encoding="utf-8")
        print(table, flush=True)


if __name__ == "__main__":
    main()
