"""Data frames whose index names their rows."""

from dataclasses import replace

import pandas as pd

from featsieve.data.request import Request
from featsieve.data.tables.frames import grid_of
from featsieve.data.tables.grid import Grid


def grid_with_index(frame: pd.DataFrame, request: Request) -> Grid:
    """The index becomes the leading columns, unless it only numbers the rows."""
    if not frame.index.name and isinstance(frame.index, pd.RangeIndex):
        return grid_of(frame, request)
    names = [name or "" for name in frame.index.names]
    index = frame.index.to_frame(index=False).set_axis(names, axis=1)
    grid = grid_of(pd.concat([index, frame.reset_index(drop=True)], axis=1), request)
    return replace(grid, index_columns=len(names))
