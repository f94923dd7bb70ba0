"""Workers that are copies of this process: they start at once, with its imports and its data."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from joblib import parallel_config

Result = TypeVar("Result")

_MEANWHILE: ContextVar[Callable[[], object] | None] = ContextVar(
    "if forks are allowed", default=None
)
_WORK: ContextVar[Callable[[Any], Any]] = ContextVar("a worker's work")


@contextmanager
def forks_allowed(meanwhile: Callable[[], object] = lambda: None) -> Iterator[None]:
    """For a program that runs only featsieve's own estimators. Others may hang in a fork.

    This process calls `meanwhile` while its forks work.
    """
    token = _MEANWHILE.set(meanwhile)
    try:
        yield
    finally:
        _MEANWHILE.reset(token)


def can_fork() -> bool:
    """A fork has none of the other threads, whose locks would stay locked, and no GPU."""
    is_alone = threading.active_count() == 1 and "torch" not in sys.modules
    return _MEANWHILE.get() is not None and sys.platform == "linux" and is_alone


def in_forks(
    work: Callable[[Any], Result], jobs: Sequence[Any], n_workers: int
) -> Iterator[Result]:
    others, context = multiprocessing.active_children(), multiprocessing.get_context("fork")
    with ProcessPoolExecutor(n_workers, context, _become_worker, (work,)) as pool:
        try:
            futures = [pool.submit(_run, job) for job in jobs]
            if meanwhile := _MEANWHILE.get():
                meanwhile()
            for future in futures:
                yield future.result()
        except BrokenProcessPool:
            raise ChildProcessError("A worker was killed. Is memory short?") from None
        except BaseException:  # or the pool would first finish its jobs
            for worker in set(multiprocessing.active_children()).difference(others):
                worker.kill()
            raise


def _become_worker(work: Callable[[Any], Any]) -> None:
    _WORK.set(work)
    gc.freeze()  # a collection would copy every page of the parent's objects
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(job: Any) -> Any:
    with parallel_config(backend="sequential"):  # the cores are taken
        return _WORK.get()(job)
