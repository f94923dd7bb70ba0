"""Which search ranks the features."""

import numpy as np

from featsieve.selectors.search.linear import LinearSearch
from featsieve.selectors.search.network import NetworkSearch
from featsieve.selectors.search.problem import Problem
from featsieve.tasks.scores import FEWEST_FOR_A_NETWORK, clear_best
from featsieve.tasks.splits import Split

SEARCHES = ("auto", "linear", "network")
Search = LinearSearch | NetworkSearch


def start_search(
    name: str,
    regularisation: str,
    problems: dict[str, Problem],
    splits: list[Split],
    rng: np.random.Generator,
    *,
    n_jobs: int | None,
    verbose: bool,
) -> Search:
    """Under "auto" the network must do clearly better than the linear search on held-out rows."""
    if name == "network":
        shape, problem = next(iter(problems.items()))
        every_row = np.arange(len(problem.target))
        return NetworkSearch(shape, problem, every_row, None, rng, n_jobs=n_jobs, verbose=verbose)
    linear = LinearSearch(problems, splits, regularisation)
    shape, problem = linear.shape, linear.problem
    n_samples = len(np.unique(problem.independent_units()))
    if name == "linear" or not splits or n_samples < FEWEST_FOR_A_NETWORK:
        return linear
    (train, _), order = splits[0], linear.folds[0].order
    network = NetworkSearch(shape, problem, train, order, rng, n_jobs=n_jobs, verbose=verbose)
    challenge = network.trial(splits[0])
    standard = linear.scores_on_first_split(challenge.sizes)
    return network if clear_best([standard.overall(), challenge.overall()]) else linear
