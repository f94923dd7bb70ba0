"""What any kind of target hands to a network."""

from typing import NamedTuple

from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import Loss


class Supervision(NamedTuple):
    """Row i should give `outputs[codes[i]]`, counts `weights[i]`, and is split by `strata[i]`."""

    loss: Loss
    outputs: HostArray
    codes: HostArray
    weights: HostArray
    strata: HostArray
