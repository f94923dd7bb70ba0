"""Many fits on one table, through joblib."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from featsieve.methods.progress import progress

Result = TypeVar("Result")


def repeat(
    work: Callable[[Any, Any], Result],
    data: Any,
    jobs: Sequence[Any],
    *,
    n_jobs: int | None,
    title: str,
    shown: bool,
) -> list[Result]:
    """`work(data, job)` for each job. A cluster is sent `data` once, as it is the same object."""
    calls = (delayed(_on_one_thread)(work, data, job) for job in jobs)
    results = Parallel(n_jobs, return_as="generator")(calls)
    return list(progress(results, len(jobs), title, shown=shown))


def _on_one_thread(work: Callable[[Any, Any], Result], data: Any, job: Any) -> Result:
    # Workers then never crowd a machine, and sums do not depend on how many of them there are.
    with _thread_pools().limit(limits=1):
        return work(data, job)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
