"""From a path to bytes or lines, and from a library's failure to one clear message."""

import bz2
import codecs
import gzip
import logging
import lzma
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any
from zipfile import ZipFile

from featsieve.data import memory
from featsieve.messages import parameter, quoted

STANDARD_INPUT = Path("-")
ENCODINGS = ["utf-8", "windows-1252"]  # and UTF-16, which is known by its byte order mark
COPIES_OF_TEXT = 3  # the bytes, the text and its lines
SIGNATURE = 16  # characters, among which a binary file has a NUL
CHUNK = 2**26

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # we raise where it warns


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


@dataclass
class Source:
    """A file or folder to read. Its text is decoded once, and only if it is asked for."""

    path: Path
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def lines(self) -> list[str]:
        name = "standard input" if self.path == STANDARD_INPUT else str(self.path)
        text, encoding = _decoded(_read_bytes(self.path), self.encoding, name)
        if encoding != "utf-8":
            self.notes.append(
                f"Read {Path(name).name} as {encoding}, not as UTF-8. If names look garbled, give "
                f"the right {parameter('encoding')}."
            )
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text.split("\n")


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, under any that tells the compression."""
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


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


def _decoded(data: bytes, encoding: str | None, name: str) -> tuple[str, str | None]:
    """The text and its encoding: that of a byte order mark, or else the first that fits."""
    from bs4.dammit import UnicodeDammit

    encodings = ENCODINGS if encoding is None else [_codec(encoding)]
    decoded = UnicodeDammit(data, user_encodings=encodings)
    text, used = decoded.unicode_markup or "", decoded.original_encoding
    is_guess = used not in (*encodings, decoded.detector.sniffed_encoding)
    is_damaged = decoded.contains_replacement_characters or "\0" in text[:SIGNATURE]
    if is_guess or (text and is_damaged):
        raise ValueError(
            f"{name} is not a text file in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, and its "
            f"suffix names no other known format. Give its {parameter('encoding')}, or save the "
            "table as CSV in UTF-8."
        )
    return text, used


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(
            f"{parameter('encoding')} takes a name such as 'cp1251', 'mac-roman' or 'gbk', not "
            f"{quoted(encoding)}."
        ) from None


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
