"""From the `device` that a user names to the backend that a fit, or many fits, should use."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from joblib import effective_n_jobs

from featsieve.engine.arrays import NUMPY, Backend
from featsieve.messages import parameter

LEAST_BATCH = 2**26
CPU_TENSOR_BYTES = 2**31
NARROWING_GAIN = 3  # at most, for a fit that drops columns: much of its time is then the host's

_ASSIGNED: ContextVar[Backend | None] = ContextVar("backend", default=None)


def backend_for(estimator: Any, shape: tuple[int, int], n_cores: int = 1) -> Backend:
    """The estimator's device if that is faster than so many cores, or else NumPy.

    Its `_device_gain` says about how many times as fast as one core a device fits such a table.
    """
    if estimator.device == "cpu":
        return NUMPY
    given, pays = _ASSIGNED.get(), estimator._device_gain(*shape) >= n_cores
    if given is not None:
        return given if pays else NUMPY
    place = _checked(estimator.device)  # even if unused, so that a mistake shows on small data too
    return _pytorch_on(place) if pays else NUMPY


def shared_backend(
    estimators: Iterable[Any], shape: tuple[int, int], n_jobs: int | None, n_fits: int
) -> Backend:
    """For many fits: a device that beats all the workers together, and a fit's share of it."""
    n_cores = max(1, min(effective_n_jobs(n_jobs), n_fits))
    for estimator in estimators:
        for part in [estimator, *estimator.get_params().values()]:
            backend = backend_for(part, shape, n_cores) if hasattr(part, "_device_gain") else NUMPY
            if backend.device is not None:
                return replace(backend, cache_bytes=backend.cache_bytes // n_cores)
    return NUMPY


@contextmanager
def assigned(backend: Backend) -> Iterator[None]:
    """Fits in this thread take this backend for their device. With NumPy, none loads PyTorch."""
    token = _ASSIGNED.set(backend)
    try:
        yield
    finally:
        _ASSIGNED.reset(token)


def _checked(device: Any) -> Any:
    if find_spec("torch") is None:
        raise ValueError(
            f"{parameter('device', str(device))} needs PyTorch. Install the gpu extra: "
            "pip install 'featsieve[gpu]'."
        )
    torch = import_module("torch")
    try:
        return torch.zeros(1, device=device).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"PyTorch cannot use {parameter('device', str(device))}. Use "
            f"{parameter('device', 'cpu')}, or install a build of PyTorch and a driver that "
            f"support it. PyTorch says: {str(error).splitlines()[0]}"
        ) from None


def _pytorch_on(place: Any) -> Backend:
    backend = Backend(place, "array_api_compat.torch", least_batch=LEAST_BATCH)
    if place.type == "cpu":
        return replace(backend, table_bytes=CPU_TENSOR_BYTES)
    if place.type != "cuda":
        return backend  # it may lack float64, so the host scales the rows
    cuda = import_module("torch").cuda
    free = cuda.mem_get_info(place)[0] + cuda.memory_reserved(place) - cuda.memory_allocated(place)
    # Dropping columns copies the cache, and the network needs room too.
    return replace(
        backend,
        cache_bytes=free // 3,
        table_bytes=free // 4,
        least_batch=min(LEAST_BATCH, free // 2**10),
        replays=True,
    )
