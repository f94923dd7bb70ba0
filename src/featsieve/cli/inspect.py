"""`featsieve inspect`."""

from featsieve.cli.reading import DataFile, Reading

DEFAULT_READING = Reading()


def inspect(file: DataFile, /, *, json: bool = False, reading: Reading = DEFAULT_READING) -> None:
    """Show how a file is understood."""
    print(*reading.read(file).notes, sep="\n")
