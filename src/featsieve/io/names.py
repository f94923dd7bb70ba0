"""Finding the user's names, and quoting them in messages."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

LONGEST_SHOWN = 60
# Between two digits a separator stays, since 1-11 is not 11-1.
SEPARATOR = re.compile(r"(?<!\d)\.|\.(?!\d)")
ADDED_BY_R_OR_LOST_BY_EXCEL = re.compile(r"^x?0*(?=\d)")


def shortened(name: object) -> str:
    text = " ".join(str(name).splitlines())
    return text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 3] + "..."


def quoted(name: object) -> str:
    return repr(shortened(name))


def flag(option: str, value: str) -> str:
    return f"--{option} {shlex.quote(shortened(value))}"


def listed(items: Iterable[object], most: int = 8) -> str:
    items = list(items)
    rest = f" and {len(items) - most} more" if items[most:] else ""
    return ", ".join(map(shortened, items[:most])) + rest


def distinguished(names: Sequence[str]) -> list[str]:
    """Name blanks by position, and number repeats by occurrence, which no other column shifts."""
    names = [name or f"column {number}" for number, name in enumerate(names, 1)]
    while len(counts := Counter(names)) < len(names):
        seen: Counter[str] = Counter()
        for position, name in enumerate(names):
            if counts[name] > 1:
                seen[name] += 1
                names[position] = f"{name} ({seen[name]})"
    return names


def plain(name: str) -> str:
    return " ".join(name.split()).casefold()


def find(name: str, names: Sequence[str]) -> int | None:
    """The position of a name that the user typed, forgiving case and stray spaces."""
    wanted = plain(name)
    found = [j for j, other in enumerate(names) if other == name] or [
        j for j, other in enumerate(names) if plain(other) == wanted
    ]
    if len(found) > 1:
        numbers = listed(j + 1 for j in found)
        raise ValueError(f"Several columns ({numbers}) are named {quoted(name)}. Rename them.")
    return found[0] if found else None


def unknown(name: str, names: Sequence[str], noun: str = "column") -> ValueError:
    close = get_close_matches(name, names, n=1)
    hint = f"Did you mean {quoted(close[0])}?" if close else f"The file has {listed(names)}."
    return ValueError(f"There is no {noun} named {quoted(name)}. {hint}")


def locate(name: str, names: Sequence[str], noun: str = "column") -> int:
    position = find(name, names)
    if position is None:
        raise unknown(name, names, noun)
    return position


def loose(name: str) -> str:
    """What is left of a name whichever way R or Excel has mangled it."""
    dotted = re.sub(r"[\W_]+", ".", name.casefold())
    return ADDED_BY_R_OR_LOST_BY_EXCEL.sub("", SEPARATOR.sub("", dotted))


def matched(wanted: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """Each wanted name's position, or -1. A mangled name matches if it has no rival."""
    positions = {name: j for j, name in enumerate(names) if name}
    if unmatched := set(wanted) - positions.keys():
        spare = _unrivalled(positions.keys() - set(wanted))
        for key, name in _unrivalled(unmatched).items():
            if key in spare:
                positions[name] = positions[spare[key]]
    return np.array([positions.get(name, -1) for name in wanted], dtype=int)


def _unrivalled(names: Iterable[str]) -> dict[str, str]:
    keys = {name: loose(name) for name in names}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if key and counts[key] == 1}
