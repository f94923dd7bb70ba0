"""`featsieve select`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators


def select(
    file: Path,
    /,
    *,
    target: Annotated[str, Parameter(alias="-t")],
    k: Annotated[int | None, Parameter(name="-k", validator=validators.Number(gte=1))] = None,
    loss: Literal["cross-entropy", "centroid"] = "cross-entropy",
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))] = 0,
) -> None:
    """Print the best features of a labelled table: a table on a terminal, TSV when piped.

    Parameters
    ----------
    file
        A CSV or TSV file with a header, and one sample a row.
    target
        The column that holds the classes.
    k
        How many features to choose. By default 20, or all if there are fewer.
    loss
        What the network learns to predict: the class, or the class's centroid.
    seed
        The same seed gives the same panel.
    """
    from featsieve import Sieve
    from featsieve.cli.output import print_panel, say
    from featsieve.io.delimited import read_delimited

    data = read_delimited(file, target)
    say(*data.notes)
    sieve = Sieve(k, loss=loss, random_state=seed, verbose=True).fit(data.X, data.y)
    print_panel(sieve)
