"""Tables that a library has already parsed."""

import pandas as pd

from featsieve.io.request import Request
from featsieve.io.spellings import Notation, as_text
from featsieve.io.tables.grid import Grid


def grid_of(frame: pd.DataFrame, request: Request) -> Grid:
    names = [as_text(name) for name in frame.columns]
    notation = Notation.of([], request.decimal, point_is_usual=True)
    return Grid.of(names, [frame], range(1, len(frame) + 1), notation, request.missing, "row")
