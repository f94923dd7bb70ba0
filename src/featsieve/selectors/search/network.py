"""The network search: train, drop the inputs that are needed least, and train on."""

from collections.abc import Iterable

import numpy as np

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.groups import Groups
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sieve.elimination import Elimination
from featsieve.engine.sieve.recipe import NARROW, drop_counts
from featsieve.selectors.progress import progress
from featsieve.selectors.repetition import repeat
from featsieve.selectors.search.problem import Problem
from featsieve.selectors.search.results import HeldOutScores, Ranking
from featsieve.selectors.search.screen import Screen
from featsieve.tasks.splits import Split

LEAST_POOL, POOL = 16, 2000  # columns
FEWEST_ROWS_AN_INPUT = 40  # over all outputs; with fewer, it learns noise before the screen's terms
LARGEST_COMPARED = 32  # groups
TRIAL_SHARE = 1 / 3  # of the groups that a trial drops in a round, once they are few


class NetworkSearch:
    """Until few columns are left, it learns from the rows in `train` alone.

    A quick trial can then be scored on the other rows, and the search itself go on with them all.
    """

    name, regularisation = "network", None

    def __init__(
        self,
        shape: str,
        problem: Problem,
        screen: Screen,
        train: HostArray,
        order: HostArray | None,
        rng: np.random.Generator,
        *,
        n_jobs: int | None,
        verbose: bool,
    ) -> None:
        self.shape, self.problem, self.screen = shape, problem, screen
        self.rng, self.n_jobs, self.verbose = rng, n_jobs, verbose
        self.order, self.elimination = _start(problem, screen, train, order, rng)
        self._run(drop_counts(len(self.elimination.groups), down_to=NARROW), "Sieving")
        self.rankings: list[tuple[Split, HostArray]] = []

    def trial(self, split: Split) -> HeldOutScores:
        trial = self.elimination.branch()
        counts = drop_counts(len(trial.groups), narrow_share=TRIAL_SHARE)
        outputs = _outputs(self.problem, trial, counts, split[1], largest=LARGEST_COMPARED)
        self.rankings = [(split, _labels(self.problem, trial, self.order))]
        sizes = [size for size in outputs if size > 1] or [1]
        stacked = np.array([outputs[size] for size in sizes])
        return HeldOutScores.of(self.problem, [split], sizes, [stacked])

    def ranking(self, max_steps: int) -> Ranking:
        """It reaches the best features last, so it can leave out no steps."""
        elimination = self.elimination
        elimination.learn_from(self.problem.weights)
        self._run(drop_counts(len(elimination.groups)), "Ranking")
        labels = _labels(self.problem, elimination, self.order)
        return Ranking(labels, np.array(elimination.costs[::-1]))

    def held_out_rankings(self, size: int) -> list[tuple[Split, HostArray]]:
        return self.rankings

    def scores_by_size(self, problem: Problem, splits: list[Split]) -> HeldOutScores:
        jobs = [(self.screen, split, int(self.rng.integers(2**31))) for split in splits]
        folds = repeat(
            _held_out,
            problem,
            jobs,
            n_jobs=self.n_jobs,
            title="Choosing K",
            shown=self.verbose,
            backend=problem.design.backend,
        )
        if problem is self.problem:
            self.rankings = [(s, labels) for s, (labels, _) in zip(splits, folds, strict=True)]
        sizes = sorted(set.intersection(*(set(outputs) for _, outputs in folds)))
        stacked = [np.array([outputs[size] for size in sizes]) for _, outputs in folds]
        return HeldOutScores.of(problem, splits, sizes, stacked)

    def _run(self, counts: list[int], title: str) -> None:
        for _ in progress(self.elimination.rounds(counts), len(counts), title, shown=self.verbose):
            pass


def _start(
    problem: Problem,
    screen: Screen,
    train: HostArray,
    order: HostArray | None,
    rng: np.random.Generator,
) -> tuple[HostArray, Elimination]:
    """The marginal order of the columns, if only its head is used, and an untrained network."""
    design, groups = problem.design, problem.groups
    loss, outputs, codes, _ = problem.target.supervision()
    size = POOL
    if screen.is_nonlinear:
        size = np.clip(design.n_rows * problem.n_outputs // FEWEST_ROWS_AN_INPUT, LEAST_POOL, POOL)
    if design.width <= size:
        order = np.arange(0)
    else:
        order = problem.marginal_orders([train])[0] if order is None else order
        pool = problem.pool(screen.leading(problem, order), size)
        design, groups = design.keep(pool), Groups(groups.of_input[pool])
    weights = np.zeros(design.n_rows)
    weights[train] = problem.weights[train]  # a row of weight 0 is never drawn
    targets = Targets(design.backend.upload(outputs), codes)
    return order, Elimination(design, targets, loss, Sampler(weights, rng), groups, screen.sure)


def _held_out(
    problem: Problem, job: tuple[Screen, Split, int]
) -> tuple[HostArray, dict[int, HostArray]]:
    screen, (train, test), seed = job
    order, elimination = _start(problem, screen, train, None, np.random.default_rng(seed))
    counts = drop_counts(len(elimination.groups))
    outputs = _outputs(problem, elimination, counts, test, largest=POOL)
    return _labels(problem, elimination, order), outputs


def _outputs(
    problem: Problem, elimination: Elimination, counts: Iterable[int], test: HostArray, largest: int
) -> dict[int, HostArray]:
    """Run these rounds. For each number of groups left, what the network says of the test rows."""
    unseen, outputs = elimination.design.of_rows(problem.sampled(test)), {}
    for size in elimination.rounds(counts):
        if size <= largest:
            left = np.isin(unseen.columns, elimination.design.columns)
            unseen = unseen.keep(np.flatnonzero(left))
            if elimination.design.backend.device is None:
                unseen = unseen.on_host()
            blocks = [elimination.network.forward(rows)[-1] for _, rows in unseen.blocks()]
            outputs[size] = np.concatenate([download(block) for block in blocks])
    return outputs


def _labels(problem: Problem, elimination: Elimination, order: HostArray) -> HostArray:
    return np.append(elimination.dropped[::-1], problem.groups.of_input[order]).astype(int)
