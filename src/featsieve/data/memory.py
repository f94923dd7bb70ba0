"""Refusing, before the work starts, what would not fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from featsieve.messages import parameter

ADVICE = (
    "Use a machine with more memory, keep fewer rows or columns, or save the data as .h5ad, "
    f"which {parameter('on_disk', True)} reads a block at a time."
)


def require(size: float, what: object, advice: str = ADVICE) -> None:
    free = available()
    if size > free:
        raise MemoryError(
            f"Reading {what} needs {in_units(size)} of memory or more, "
            f"and {in_units(free)} is free. {advice}"
        )


@contextmanager
def explained(what: object) -> Iterator[None]:
    """`require` refuses only what surely cannot fit, and Python's own error has no words."""
    try:
        yield
    except MemoryError as error:
        if type(error) is MemoryError and error.args:
            raise
        raise MemoryError(f"Memory ran out while reading {what}. {ADVICE}") from None


def available() -> float:
    """Bytes that this process can still take: what is free, within any `ulimit -v`."""
    free, process = psutil.virtual_memory().available, psutil.Process()
    if hasattr(process, "rlimit"):  # Linux and FreeBSD
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            free = min(free, limit - process.memory_info().vms)
    return max(0, free)


def in_units(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
