"""The record of the effects that a linear model would miss."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Shape: TypeAlias = Literal["U-shaped", "peaked", "wavy", "curved", "interaction"]


@dataclass(frozen=True)
class Term:
    """A curved effect of one column, or an interaction of two or three.

    Attributes
    ----------
    columns : tuple of int
        Positions in X, in ascending order.
    shape : {"U-shaped", "peaked", "wavy", "curved", "interaction"}
        "curved" rises or falls throughout. The shape is that of the target, of the hazard, of the
        second of two classes, or else of the class or output that shows the effect most clearly.
    z : float
        Its z-score, which passed a threshold that allows for the number of tests.
    """

    columns: tuple[int, ...]
    shape: Shape
    z: float
