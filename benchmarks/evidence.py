"""Check the evidence where the truth is known: intervals, automatic K and decoys."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import markdown, parser_for
from featsieve import PanelModel, Sieve, StabilitySelector, evaluate
from featsieve.tasks.registry import target_of

DRAWS, DECOY_DRAWS, INTERVAL_DRAWS = 20, 12, 100
FIRST_SEED = 8000  # no constant of the intervals was chosen on these draws
NEW_ROWS = 2000
USEFUL = 10
# The task, the number of rows, and the strength of the markers.
STUDIES = [
    ("classification", 60, 0),
    ("classification", 240, 0),
    ("classification", 60, 0.7),
    ("classification", 240, 0.4),
    ("classification", 80, 1.1),
    ("regression", 60, 1),
    ("survival", 60, 0.7),
]


def simulated(task: str, n_rows: int, strength: float, rng: np.random.Generator) -> tuple:
    X = rng.normal(size=(n_rows, 100))
    if task == "classification":
        y = np.arange(n_rows) % 2
        X[:, :USEFUL] += strength * y[:, None]
        return X, y
    risks = strength * X[:, :4].sum(axis=1)
    if task == "regression":
        return X, risks + 1.5 * rng.normal(size=n_rows)
    times, ends = rng.exponential(np.exp(-risks)), rng.exponential(3, n_rows)
    return X, np.column_stack([np.minimum(times, ends), times < ends])


def intervals(task: str, n_rows: int, strength: float, seed: int) -> list[float]:
    """The score with its interval, and the final model's score on new samples."""
    rng = np.random.default_rng(seed)
    X, y = simulated(task, n_rows, strength, rng)
    selector = Sieve(10, search="linear", task=task)
    settings = {"baselines": [], "independent": True, "n_jobs": 1, "random_state": seed}
    result = evaluate(selector, X, y, ks=[10], estimator="linear", **settings)
    model = PanelModel(selector, "linear", check_scale=False, random_state=seed).fit(X, y)
    new, truth = simulated(task, NEW_ROWS, strength, rng)
    own = target_of(truth, task, NEW_ROWS).metrics_of(model.predictor_, model.panel_values(new))
    return [*result.headline[["score", "low", "high"]], own[result.headline["metric"]].score]


def coverage(_: Path, run: Parallel) -> str:
    rows, seeds = [], range(FIRST_SEED, FIRST_SEED + INTERVAL_DRAWS)
    for study in STUDIES:
        score, low, high, own = np.transpose(run(delayed(intervals)(*study, s) for s in seeds))
        truths = (score.mean(), own) if study[2] else (0.5, 0.5)
        covered = [np.sum((low <= truth) & (truth <= high)) for truth in truths]
        width = np.mean(high - low) / (2 * 1.96 * score.std())
        name = study[0] if study[2] else "noise"
        rows.append([name, study[1], f"{score.mean():.2f}", *covered, f"{width:.1f}"])
    headings = ["Task", "Samples", "Mean score", "Covers it", "Covers the model's own", "Width"]
    return markdown(f"Of {INTERVAL_DRAWS} intervals", headings, rows)


def automatic_size(seed: int) -> tuple[int, int]:
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(2000, 500)), rng.integers(2, size=2000)
    if seed % 2:
        y = X[:, :8].sum(axis=1) + rng.logistic(size=2000) > 0
    else:
        X[:, :8] += y[:, None]
    panel = Sieve(random_state=seed).fit(X, y).panel()
    return len(panel), np.count_nonzero(panel < 8)


def size(_: Path, run: Parallel) -> str:
    sizes, found = np.transpose(run(delayed(automatic_size)(100 + seed) for seed in range(DRAWS)))
    row = [f"{sizes.min()} to {sizes.max()}", f"{np.count_nonzero(found == 8)} of {DRAWS}"]
    return markdown("8 planted features among 500", ["K chosen", "All 8 kept"], [row])


def false_share(correlation: float, k: int, seed: int) -> tuple[float, float]:
    """200 rows of 500 columns in blocks of ten; one column in each of ten blocks is useful."""
    rng = np.random.default_rng(seed)
    shared = np.repeat(rng.normal(size=(200, 50)), 10, axis=1)
    X = correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.normal(size=(200, 500))
    useful = 10 * np.arange(USEFUL) + rng.integers(10, size=USEFUL)
    y = X[:, useful].sum(axis=1) + rng.normal(size=200) > 0
    stable = StabilitySelector(Sieve(k), n_resamples=32, n_jobs=1, random_state=seed).fit(X, y)
    return 1 - np.isin(stable.panel(), useful).mean(), stable.false_share_


def decoys(_: Path, run: Parallel) -> str:
    rows = []
    for correlation in (0, 0.7):
        for k in (10, 20):
            draws = run(delayed(false_share)(correlation, k, seed) for seed in range(DECOY_DRAWS))
            rows.append([correlation, k, *(f"{mean:.2f}" for mean in np.mean(draws, axis=0))])
    return markdown("False picks", ["Correlation in a block", "K", "True share", "Estimate"], rows)


def main() -> None:
    checks = {check.__name__: check for check in (coverage, decoys, size)}
    options = parser_for(__doc__, list(checks)).parse_args()
    for name in options.sets:
        table = checks[name](options.data, Parallel(options.jobs))
        (options.out / f"evidence-{name}.md").write_text(table, encoding="utf-8")
        print(table, flush=True)


if __name__ == "__main__":
    main()
