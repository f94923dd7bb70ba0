"""Refusing, before the work starts, what would not fit in memory."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PROC = Path("/proc")
CGROUPS = Path("/sys/fs/cgroup")
ADVICE = (
    "Use a machine with more memory, keep fewer rows or columns, or save the data as .h5ad, "
    "which --on-disk reads a block at a time."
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
    """Bytes that this process can still take: the least that any known limit leaves."""
    return max(0, min(_free_on_machine(), _free_address_space(), *_free_in_cgroups()))


def in_units(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _free_on_machine() -> float:
    if free := _figure(PROC / "meminfo", "MemAvailable:"):
        return free * 1024
    with suppress(AttributeError, ValueError):  # Windows has no sysconf
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return math.inf


def _free_address_space() -> float:
    limit = _figure(PROC / "self/limits", "Max address space") or math.inf
    return limit - _figure(PROC / "self/status", "VmSize:") * 1024


def _free_in_cgroups() -> Iterator[float]:
    """Cached files are given up on demand, so only anonymous memory counts as used."""
    versions = ("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss")
    for controller, limit, used in versions:
        own = re.search(rf"^\d+:{controller}:/(.*)", _text(PROC / "self/cgroup"), re.M)
        group = Path(own[1] if own else "")
        for level in (group, *group.parents):
            folder = CGROUPS / controller / level
            yield (_figure(folder / limit) or math.inf) - _figure(folder / "memory.stat", used)


def _figure(file: Path, name: str = "") -> int:
    found = re.search(rf"^{name}\s*(\d+)", _text(file), re.M)
    return int(found[1]) if found else 0


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text()
    return ""
