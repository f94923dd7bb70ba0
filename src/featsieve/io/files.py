"""From a path to bytes or lines, and from a library's failure to one clear message."""

import bz2
import gzip
import lzma
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from zipfile import ZipFile

from charset_normalizer import from_bytes

from featsieve.io import memory

STANDARD_INPUT = Path("-")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
COPIES_OF_TEXT = 3  # the bytes, the text and its lines
SIGNATURE = 16  # characters, among which a binary file has a NUL
CHUNK = 2**26


def _open_zipped(path: Path) -> Any:
    with ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/")]
        members = [name for name in members if not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise ValueError(f"it holds {len(members)} files; unpack it and name one")
        return archive.open(members[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zipped,
}


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, under any that tells the compression."""
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


def read_lines(path: Path) -> list[str]:
    # Tables look messy in any encoding, so the first that can decode them is the right one.
    readings = from_bytes(_read_bytes(path), cp_isolation=ENCODINGS, threshold=math.inf)
    decoded = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if decoded is None or "\0" in str(decoded)[:SIGNATURE]:
        raise ValueError(
            f"{path} is not a text file in UTF-8, UTF-16 or Windows-1252, and its suffix names no "
            "other known format. Save the table as CSV in UTF-8."
        )
    text = str(decoded)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


@contextmanager
def reading_as(kind: str, path: object) -> Iterator[None]:
    """Libraries raise errors of every type on a damaged file."""
    try:
        yield
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"Cannot read {path} as {kind}: {str(error)[:300]}") from error


def optional(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ValueError(f"This format needs an extra: pip install 'featsieve[{extra}]'") from error


def _read_bytes(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return _read_within_memory(sys.stdin.buffer, "standard input")
    if opener := OPENERS.get(path.suffix.lower()):
        with reading_as("a compressed file", path), opener(path) as stream:
            return _read_within_memory(stream, path)
    memory.require(COPIES_OF_TEXT * path.stat().st_size, path)
    return path.read_bytes()


def _read_within_memory(stream: Any, name: object) -> bytes:
    chunks = []
    while chunk := stream.read(CHUNK):
        chunks.append(chunk)
        memory.require((COPIES_OF_TEXT - 1) * sum(map(len, chunks)), name)
    return b"".join(chunks)
