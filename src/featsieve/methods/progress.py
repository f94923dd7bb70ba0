"""A progress bar on stderr, drawn only on a terminal or in a notebook."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Step = TypeVar("Step")


def progress(steps: Iterable[Step], total: int, title: str, *, shown: bool) -> Iterable[Step]:
    console = Console(stderr=True)
    if not (shown and (console.is_terminal or console.is_jupyter)):
        return steps
    return track(steps, title, total, console=console, transient=True)
