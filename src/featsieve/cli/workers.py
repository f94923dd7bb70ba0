"""The options that say where repeated fits run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from cyclopts import Parameter


@Parameter(name="*", group="Workers")
@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where folds and resamples are fitted. The result does not depend on it.

    Parameters
    ----------
    jobs
        How many fits to run at once; -1 for one on every core.
    scheduler
        The address of a Dask scheduler, whose workers then run them.
    """

    jobs: int = -1
    scheduler: str | None = None

    @contextmanager
    def running(self, *, reporting: bool = False) -> Iterator[None]:
        if self.scheduler is None:
            from featsieve.selectors.forks import forks_allowed

            # The plotting library takes as long to import as a small study's folds to run.
            with forks_allowed(lambda: reporting and import_module("featsieve.report.page")):
                yield
            return
        if find_spec("distributed") is None:
            raise ValueError("--scheduler needs the dask extra: pip install 'featsieve[dask]'.")
        from distributed import Client
        from joblib import parallel_config

        with Client(self.scheduler, timeout=10), parallel_config(backend="dask"):
            yield
