"""The command line. Commands import the library when they run, so that help comes at once."""

import atexit
import csv
import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import current_thread, main_thread
from typing import Any

from cyclopts import App, Parameter

from featsieve.cli.apply import apply
from featsieve.cli.demo import demo
from featsieve.cli.evaluate import evaluate
from featsieve.cli.flags import FlagFormatter, with_flags
from featsieve.cli.help import HELP_ALL, SEE_THE_REST, short_help
from featsieve.cli.inspect import inspect
from featsieve.cli.select import select

KILLED_BY = 128  # plus the signal's number, as a shell reports it
OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = App(
    name="featsieve",
    help="Find the few features that matter.",
    default_parameter=Parameter(negative=()),
    help_flags=["--help", "-h", HELP_ALL],
    result_action="return_value",
)
for command in (select, evaluate, apply, inspect, demo):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> None:
    is_short = HELP_ALL not in (sys.argv if arguments is None else arguments)
    app.help_formatter, app.help_epilogue = (short_help, SEE_THE_REST) if is_short else (None, None)
    try:
        with _messages_shown(), _orderly_termination(), _rare_garbage_collection():
            app(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(KILLED_BY + signal.SIGINT)
    except (ValueError, OSError, MemoryError, csv.Error) as error:
        sys.exit(f"featsieve: {with_flags(str(error))}")


@contextmanager
def _messages_shown() -> Iterator[None]:
    """The library's notes and warnings go to stderr as they arise, and each note once."""
    logger, handler = logging.getLogger("featsieve"), logging.StreamHandler()
    handler.setFormatter(FlagFormatter())
    said: dict[str, logging.LogRecord] = {}
    handler.addFilter(lambda record: said.setdefault(record.getMessage(), record) is record)
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """SIGTERM unwinds the stack as Ctrl-C does, which ends workers and removes scratch folders."""
    if current_thread() is not main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(KILLED_BY + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """The imports make many lasting objects, which Python would search again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        atexit.register(gc.freeze)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"featsieve: warning: {with_flags(str(message))}", file=sys.stderr)
