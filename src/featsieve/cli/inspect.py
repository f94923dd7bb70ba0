"""`featsieve inspect`."""

from json import dumps
from pathlib import Path

from featsieve.cli.flags import with_flags
from featsieve.cli.reading import DataFile, Reading
from featsieve.cli.study import KindsOption, kinds_of


def inspect(
    file: DataFile,
    /,
    *more: Path,
    kinds: KindsOption = None,
    json: bool = False,
    reading: Reading = Reading(),
) -> None:
    """Show how a file is understood: its samples, features and classes, and what is left out.

    Parameters
    ----------
    file
        The data, in any known format; - is standard input.
    more
        Further assays of the same samples, which are joined by sample id.
    kinds
        NAME=KIND overrules the guess for a column or a pattern. Can be repeated.
    json
        Print one JSON object.
    """
    from featsieve.study.inspection import Inspection

    found = Inspection.of(reading.read([file, *more]), kinds_of(kinds))
    if json:
        print(dumps(found.as_dict() | {"notes": [*map(with_flags, found.notes)]}, indent=2))
    else:
        print(with_flags(str(found)))
