"""`featsieve select`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from featsieve.cli.methods import Method

DEFAULT_METHOD = Method()


def select(
    file: Path,
    /,
    *,
    target: Annotated[str, Parameter(alias="-t")],
    k: Annotated[int | None, Parameter(name="-k", validator=validators.Number(gte=1))] = None,
    method: Method = DEFAULT_METHOD,
) -> None:
    """Print the best features of a labelled table: a table on a terminal, TSV when piped.

    Parameters
    ----------
    file
        A CSV or TSV file with a header, and one sample a row.
    target
        The column that holds the classes.
    k
        How many features to choose. By default 20 for the sieve; other methods decide.
    """
    from featsieve.cli.output import print_panel, say
    from featsieve.io.delimited import read_delimited

    selector = method.selector(k)
    data = read_delimited(file, target)
    say(*data.notes)
    selector.fit(data.X, data.y)
    if chosen := getattr(selector, "best_params_", None):
        say("Chose " + ", ".join(f"{name}={value}" for name, value in chosen.items()) + ".")
    print_panel(selector)
