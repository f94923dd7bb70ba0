"""Finding the user's names, and quoting them in messages."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from unicodedata import normalize

from featsieve.messages import counted, listed, quoted, shortened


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


def repeats(names: Sequence[str]) -> list[str]:
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if not repeated:
        return []
    example = f"{shortened(repeated[0])} (2)"
    return [
        f"Numbered the repeats of {counted(len(repeated), 'name')} in order, as in {example!r}."
    ]


def plain(name: str) -> str:
    return normalize("NFC", " ".join(name.split())).casefold()


def find(name: str, names: Sequence[str]) -> int | None:
    """The position of a name that the user typed, forgiving case and stray spaces."""
    wanted = plain(name)
    if wanted.partition(" ")[0] not in plain(" ".join(names)):  # quick, among many thousands
        return None
    found = [j for j, other in enumerate(names) if other == name] or [
        j for j, other in enumerate(names) if plain(other) == wanted
    ]
    if len(found) > 1:
        numbers = listed(j + 1 for j in found)
        raise ValueError(f"Several columns ({numbers}) are named {quoted(name)}. Rename them.")
    return found[0] if found else None


def unknown(name: str, names: Sequence[str], noun: str = "column") -> ValueError:
    names = list(dict.fromkeys(names))
    if "," in name and all(plain(part) in map(plain, names) for part in name.split(",")):
        return ValueError(f"There is no {noun} named {quoted(name)}. Give each one separately.")
    close = get_close_matches(name, names, n=1)
    hint = f"Did you mean {quoted(close[0])}?" if close else f"The file has {listed(names)}."
    return ValueError(f"There is no {noun} named {quoted(name)}. {hint}")


def locate(name: str, names: Sequence[str], noun: str = "column") -> int:
    position = find(name, names)
    if position is None:
        raise unknown(name, names, noun)
    return position
