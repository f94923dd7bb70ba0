"""The command line. Commands import the library when they run, so that help comes at once."""

import csv
import os
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from featsieve.cli.demo import demo
from featsieve.cli.select import select

app = App(
    name="featsieve",
    help="Find the few features that matter.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(select)
app.command(demo)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError, csv.Error) as error:
        sys.exit(f"featsieve: {error}")
