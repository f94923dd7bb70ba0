"""Many fits on one table: here, in forks of this process, or through joblib."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import cache, partial
from math import ceil, prod
from threading import Lock
from time import perf_counter
from typing import Any, TypeVar

from joblib import effective_n_jobs
from joblib.parallel import BACKENDS, get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from featsieve.engine.arrays import NUMPY, Backend
from featsieve.selectors.devices import assigned
from featsieve.selectors.forks import can_fork, in_forks
from featsieve.selectors.progress import progress

ATTEMPTS = 3
START_SECONDS = 2.5  # of a new process, which must import scikit-learn and pandas
SMALL_TABLE = 2**23  # cells; a fit on a larger one is slow enough for workers, and needs memory
Result = TypeVar("Result")


def repeat(
    work: Callable[[Any, Any], Result],
    data: Any,
    jobs: Sequence[Any],
    *,
    n_jobs: int | None,
    title: str,
    shown: bool,
    backend: Backend = NUMPY,
) -> list[Result]:
    """`work(data, job)` for each job. A cluster is sent `data` once, as it is the same object.

    With a device as `backend`, the jobs are threads of this process, which share it. Without one,
    they all stay on the host.
    """
    results = _results(partial(_on_one_thread, work, backend), data, jobs, n_jobs, backend)
    with closing(results):  # so that an interruption ends the workers at once
        return list(progress(results, len(jobs), title, shown=shown))


def _results(
    run: Callable[[Any, Any], Result],
    data: Any,
    jobs: Sequence[Any],
    n_jobs: int | None,
    backend: Backend,
) -> Generator[Result, None, None]:
    n_workers = min(effective_n_jobs(n_jobs), len(jobs))
    is_local = isinstance(get_active_backend()[0], BACKENDS["loky"])  # joblib's default
    in_new_processes = backend.device is None and n_workers > 1 and is_local
    is_free_to_choose = n_jobs == -1 and hasattr(data, "shape") and prod(data.shape) <= SMALL_TABLE
    if in_new_processes and can_fork():
        if is_free_to_choose:  # five folds end sooner with three workers on two cores than with two
            n_workers = ceil(len(jobs) / (len(jobs) // n_workers))
        with _ONE_BLAS_THREAD:  # which the forks inherit
            yield from in_forks(partial(run, data), jobs, n_workers)
    elif in_new_processes and is_free_to_choose:
        yield from _here_while_quicker(run, data, jobs, n_workers)
    else:
        yield from _through_joblib(run, data, jobs, n_jobs, backend)


def _here_while_quicker(
    run: Callable[[Any, Any], Result], data: Any, jobs: Sequence[Any], n_workers: int
) -> Iterator[Result]:
    """Workers take over once the jobs so far show that they would make up for their start."""
    start = perf_counter()
    for done, job in enumerate(jobs, 1):
        yield run(data, job)
        left, seconds_a_job = len(jobs) - done, (perf_counter() - start) / done
        if (left - ceil(left / n_workers)) * seconds_a_job > START_SECONDS:
            yield from _through_joblib(run, data, jobs[done:], -1, NUMPY)
            return


def _through_joblib(
    run: Callable[[Any, Any], Result],
    data: Any,
    jobs: Sequence[Any],
    n_jobs: int | None,
    backend: Backend,
) -> Iterator[Result]:
    prefer = None if backend.device is None else "threads"
    done = 0
    for _ in range(ATTEMPTS):
        # Dask cancels the jobs if the worker that held the data dies. It is then sent again.
        with suppress(CancelledError):
            calls = (delayed(run)(data, job) for job in jobs[done:])
            for result in Parallel(n_jobs, prefer=prefer, return_as="generator")(calls):
                done += 1
                yield result
            return
    raise ChildProcessError(f"The cluster lost its workers {ATTEMPTS} times. Is memory short?")


def _on_one_thread(
    work: Callable[[Any, Any], Result], backend: Backend, data: Any, job: Any
) -> Result:
    # Workers then never crowd a machine, and sums do not depend on how many of them there are.
    with (
        _ONE_BLAS_THREAD,
        _thread_pools().select(user_api="openmp").limit(limits=1),
        assigned(backend),
    ):
        return work(data, job)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class _OneBlasThread:
    """BLAS has one limit for the whole process, so only the last job to end may restore it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._n_jobs = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_jobs:
                self._limit = _thread_pools().select(user_api="blas").limit(limits=1)
            self._n_jobs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_jobs -= 1
            if not self._n_jobs:
                self._limit.restore_original_limits()


_ONE_BLAS_THREAD = _OneBlasThread()
