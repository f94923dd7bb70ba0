"""What is chosen about a predictor before it is fitted."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["linear", "network", "trees", "estimator"]
KINDS = ("linear", "trees", "network")  # those that a user can name


@dataclass(frozen=True)
class Settings:
    """Each kind of predictor reads only its own."""

    kind: Kind
    penalty: float = 0
    shape: str = "clipped"
    products: bool = False  # whether a linear model also takes squares and products of its inputs
    projected: bool = False  # whether it also learns from a reference model of all the features
    rounds: int = 0  # of boosting; 0 until held-out rows have chosen
    clips_target: bool = False
