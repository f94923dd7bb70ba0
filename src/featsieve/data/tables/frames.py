"""Tables that a library has already parsed."""

from dataclasses import replace

import pandas as pd

from featsieve.data.request import Request
from featsieve.data.spellings import EXACT_BELOW, Notation, as_text
from featsieve.data.tables.grid import Grid


def grid_of(frame: pd.DataFrame, request: Request) -> Grid:
    """The index becomes the leading columns, unless it only numbers the rows."""
    has_ids = frame.index.name or not isinstance(frame.index, pd.RangeIndex)
    index = [name or "" for name in frame.index.names] if has_ids else []
    names = [as_text(name) for name in (*index, *frame.columns)]
    frame = frame.reset_index(drop=not has_ids, allow_duplicates=True)
    frame = frame.set_axis(range(len(names)), axis=1)
    largest = frame.select_dtypes("integer").max()
    if len(inexact := largest.index[largest.fillna(0) >= EXACT_BELOW]):
        frame = frame.astype(dict.fromkeys(inexact, "string"))
    notation = Notation.of([], request.decimal, point_is_usual=True)
    grid = Grid.of(names, [frame], range(1, len(frame) + 1), notation, request.missing, "row")
    return replace(grid, index_columns=len(index))
