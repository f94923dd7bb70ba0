"""Tables that a library has already parsed."""

import pandas as pd

from featsieve.data.request import Request
from featsieve.data.spellings import EXACT_BELOW, Notation, as_text
from featsieve.data.tables.grid import Grid


def grid_of(frame: pd.DataFrame, request: Request) -> Grid:
    names = [as_text(name) for name in frame.columns]
    frame = frame.set_axis(range(len(names)), axis=1)
    largest = frame.select_dtypes("integer").max()
    if len(inexact := largest.index[largest.fillna(0) >= EXACT_BELOW]):
        frame = frame.astype(dict.fromkeys(inexact, "string"))
    notation = Notation.of([], request.decimal, point_is_usual=True)
    return Grid.of(names, [frame], range(1, len(frame) + 1), notation, request.missing, "row")
