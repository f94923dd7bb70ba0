"""A progress bar on stderr, drawn only on a terminal or in a notebook."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Step = TypeVar("Step")


def progress(steps: Iterable[Step], total: int, title: str, *, shown: bool) -> Iterable[Step]:
    console = Console(stderr=True)
    if not (shown and (console.is_terminal or console.is_jupyter)):
        return steps
    # Without a thread to refresh it, workers can be forked while it is shown.
    return track(steps, title, total, console=console, transient=True, auto_refresh=False)


def busy(title: str) -> AbstractContextManager[object]:
    """A spinner, for work that has no steps to count."""
    console = Console(stderr=True)
    return console.status(title) if console.is_terminal else nullcontext()
