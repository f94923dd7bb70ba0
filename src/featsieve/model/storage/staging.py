"""Writing whole files or none."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from featsieve.messages import parameter


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only once all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".featsieve-", dir=folder) as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir()):
                file.replace(folder / file.name)
    except OSError as error:  # its own text names no place, or only the scratch folder
        raise type(error)(f"Could not write to {folder}: {error.strerror or error}.") from error


def check_destination(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Fail before the work and not after it. Not even `force` replaces one of the `inputs`."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(
            f"The output needs a folder that can be written to, and {nearest} is not one."
        )
    if path.is_dir():
        raise ValueError(f"{path} is a folder, so no file of that name can be written.")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is an input of this run, and would be lost. Write elsewhere.")
    if not force:
        raise FileExistsError(
            f"{path} exists. Write elsewhere, or replace it with {parameter('force', True)}."
        )
