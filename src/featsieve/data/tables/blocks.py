"""Tables in which each sample has several columns, such as its intensities and its counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from featsieve.data.names import distinguished, plain
from featsieve.data.request import Request
from featsieve.data.tables.grid import Grid
from featsieve.messages import listed, parameter, quoted

INTENSITY = re.compile(r"intensity|abundance|quantity|area|lfq|signal")
NORMALISED = re.compile(r"lfq|norm|corrected")
# The words of a heading that say what was measured, and so not in which sample.
QUANTITY = re.compile(
    r"(?<![^\W_])(intensity|abundances?|quantity|area|(max)?lfq|normali[sz]ed|corrected|raw|scaled"
    r"|grouped|reporter|peak|height|ibaq|ratio|counts?|reads|[fr]pkm|[tc]pm|spectral|peptides|psms?"
    r"|unique|razor|total|pval|detection|avg|signal|snr|stderr|num|frac|norm(?=\. |\)))(?![^\W_])"
)


def quantity_of(heading: str) -> str:
    return " ".join(found[0] for found in QUANTITY.finditer(heading.casefold()))


def with_blocks_named(grid: Grid, titles: list[list[str]], request: Request) -> Grid:
    """Headings that recur are told apart by a row of titles above them, or else by a number."""
    present = set(grid.names)  # R and pandas call the second S1 "S1.1"
    stems = [stem if (stem := re.sub(r"\.\d$", "", n)) in present else n for n in grid.names]
    counts = Counter(filter(None, stems))
    recurring = [j for j, name in enumerate(stems) if counts[name] > 1]
    if 2 * len(recurring) <= counts.total() and not (recurring and request.usual("block")):
        return grid
    for row in sorted(titles, key=lambda row: len(set(row))):
        spread = pd.Series([title or None for title in row], dtype="string").ffill().dropna()
        headings = {j: f"{spread[j]} {stems[j]}" for j in recurring if j in spread}
        if len(set(headings.values())) == len(recurring):
            return replace(grid, names=[headings.get(j, name) for j, name in enumerate(grid.names)])
    names = [stems[j] for j in recurring]
    are_classes = len(set(names)) <= max(2, *counts.values())
    if are_classes or any(first == second for first, second in pairwise(names)):  # or replicates
        return grid
    if not (request.block or request.usual("block")):
        raise ValueError(
            f"The samples, such as {quoted(names[0])}, recur in {counts[names[0]]} blocks of "
            f"columns. Choose one, as with {parameter('block', '(1)')}, or give replicates names "
            "of their own."
        )
    return replace(grid, names=distinguished(stems))


def one_block(
    headings: Mapping[int, str], request: Request, rows_in_sheet: Mapping[int, int]
) -> tuple[list[int], str]:
    """The columns to read, and the words that choose them: by default, the best intensities."""
    words = plain(request.block or request.usual("block") or "")
    columns = _holding(words, headings, request)
    samples = {j: rows_in_sheet.get(j, _sample_of(headings[j])) for j in columns}
    blocks = defaultdict(list)
    # Beside `Intensity S1`, a column headed `Intensity` is their sum.
    for j in [j for j, sample in samples.items() if sample != ""] or samples:
        blocks[quantity_of(headings[j])].append(j)
    held = Counter(sample for block in blocks.values() for sample in {samples[j] for j in block})
    do_recur = max(held.values(), default=0) > 1
    merits = {
        name: (bool(NORMALISED.search(name)), -len(name.split()))
        for name, block in blocks.items()
        if INTENSITY.search(name)
        and (do_recur or (len(block) > 1 and not rows_in_sheet and name != "area"))  # or a place
    }
    # Beside `S1 Pval`, the column headed `S1` holds the values.
    is_bare = not rows_in_sheet and any(held[samples[j]] > 1 for j in blocks.get("", ()))
    best = [name for name in merits if merits[name] == max(merits.values())]
    best = best or ([""] if is_bare else list(blocks))
    if do_recur and len(best) > 1:
        examples = listed(quoted(headings[blocks[name][0]]) for name in best)
        raise ValueError(
            f"Each sample has several columns: {examples}. "
            f"Give the words that head the right ones as {parameter('block')}."
        )
    chosen = words if words != quantity_of(words) else best[0] if len(best) == 1 else ""
    if words and chosen not in ("", words) and not request.block:
        raise ValueError(
            f"The model was trained on the columns headed {quoted(words)}, and this file has "
            f"{quoted(chosen)}. If those are the same, give {parameter('block', chosen)}."
        )
    return sorted(j for name in best for j in blocks[name]), chosen


def _holding(words: str, headings: Mapping[int, str], request: Request) -> list[int]:
    exact = [j for j, heading in headings.items() if words and quantity_of(heading) == words]
    found = exact or [j for j, heading in headings.items() if words in plain(heading)]
    if not found and request.block and not request.is_one_of_several:
        raise ValueError(f"No block of columns is headed {quoted(request.block)}.")
    return found or list(headings)


def _sample_of(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", QUANTITY.sub("", heading.casefold())))
