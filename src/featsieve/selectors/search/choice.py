"""Which search ranks the features."""

from functools import partial

import numpy as np

from featsieve.selectors.search.linear import LinearSearch
from featsieve.selectors.search.network import NetworkSearch
from featsieve.selectors.search.problem import Problem
from featsieve.selectors.search.results import HeldOutScores
from featsieve.selectors.search.screen import Screen
from featsieve.selectors.search.trees import TreeSearch
from featsieve.tasks.scores import clear_best
from featsieve.tasks.splits import Split

SEARCHES = ("auto", "linear", "network", "trees")
ROWS_A_COLUMN = 500  # with so many, a model may learn what the screen has no test for
FEWEST_FOR_TREES = 1000  # samples
TALL = 10  # samples a feature; with fewer, trees rank weak features worse than the linear search
Search = LinearSearch | NetworkSearch | TreeSearch


def start_search(
    name: str,
    regularisation: str,
    problems: dict[str, Problem],
    splits: list[Split],
    rng: np.random.Generator,
    *,
    n_jobs: int | None,
    verbose: bool,
) -> tuple[Search, Screen]:
    """Under "auto" the first of the trials is taken, unless another is clearly better.

    That is the linear search, but for a tall table with nonlinear effects, where it is the trees.
    """
    if name == "linear":
        return LinearSearch(problems, splits, regularisation), Screen()
    shape, problem = next(iter(problems.items()))
    screen, every_row = Screen.of(problem, rng), np.arange(len(problem.target))
    start_network = partial(NetworkSearch, rng=rng, n_jobs=n_jobs, verbose=verbose)
    if name == "network":
        return start_network(shape, problem, screen, every_row, None), screen
    if name == "trees":
        return TreeSearch(shape, problem, screen, rng), screen

    linear = LinearSearch(problems, splits, regularisation)
    shape, problem = linear.shape, linear.problem
    n_samples = len(np.unique(problem.independent_units()))
    if not splits or not (screen.is_nonlinear or n_samples >= ROWS_A_COLUMN * problem.design.width):
        return linear, screen
    (train, _), order = splits[0], linear.folds[0].order
    network = start_network(shape, problem, screen, train, order)
    challenge = network.trial(splits[0])
    trials: list[tuple[Search, HeldOutScores]] = [
        (linear, linear.scores_on_first_split(challenge.sizes)),
        (network, challenge),
    ]
    if n_samples >= FEWEST_FOR_TREES and problem.n_outputs == 1:  # each output needs its own
        trees = TreeSearch(shape, problem, screen, rng)
        is_tall = n_samples >= TALL * problem.table.shape[1]
        place = 0 if screen.is_nonlinear and is_tall else len(trials)
        trials.insert(place, (trees, trees.trial(splits[:1], challenge.sizes)))
    return trials[clear_best([scores.overall() for _, scores in trials])][0], screen
