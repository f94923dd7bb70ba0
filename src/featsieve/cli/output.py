"""Results go to stdout, and everything else to stderr."""

import csv
import re
import sys

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from featsieve.methods.selector import RankingSelector

FORMULA = re.compile(r"[=@]|[+-](?![\d.]*$)")  # a signed number is harmless


def say(*messages: str) -> None:
    for message in messages:
        print(message, file=sys.stderr)


def print_panel(selector: RankingSelector) -> None:
    panel = zip(selector.panel_names(), selector.scores_[selector.panel()], strict=True)
    rows = [(str(rank), name, f"{score:.4g}") for rank, (name, score) in enumerate(panel, 1)]
    if sys.stdout.isatty():
        _print_table(rows)
    else:
        _print_tsv(rows)


def _print_table(rows: list[tuple[str, str, str]]) -> None:
    columns = Column("rank", justify="right"), Column("feature", overflow="fold"), Column("score")
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)


def _print_tsv(rows: list[tuple[str, str, str]]) -> None:
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerow(("rank", "feature", "score"))
    # The apostrophe keeps a spreadsheet from running a name as a formula.
    writer.writerows((rank, "'" * bool(FORMULA.match(name)) + name, s) for rank, name, s in rows)
