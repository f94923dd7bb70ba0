"""Numbers out of cells that may hold any text."""

import re
from collections.abc import Iterable
from numbers import Number

import numpy as np

# A longer exponent is part of a hash, such as 82e72255267.
NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?|inf|infinity)", re.I | re.ASCII)


def as_numbers(cells: Iterable[object]) -> np.ndarray:
    """The number in each cell, or NaN. `pandas.to_numeric` crashes the interpreter on some text.

    >>> as_numbers([2, " 1e3", "309_1", "82e72255267", None]).tolist()
    [2.0, 1000.0, nan, nan, nan]
    """
    return np.array([cell if _is_number(cell) else np.nan for cell in cells], dtype=float)


def _is_number(cell: object) -> bool:
    if isinstance(cell, str):
        return NUMBER.fullmatch(cell.strip()) is not None
    return isinstance(cell, Number | np.bool_) and not isinstance(cell, complex)
