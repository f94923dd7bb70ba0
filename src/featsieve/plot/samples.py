"""Samples in a centroid-encoder's embedding."""

from itertools import cycle
from math import lcm

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from featsieve.plot.style import COLOURS, MARKERS, VECTOR_POINTS, axes, shortened, side_legend
from featsieve.selectors.centroid_encoder import CentroidEncoder


def embedding(
    encoder: CentroidEncoder, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """Draw samples by class. Pass samples that the encoder has not seen: its own always cluster.

    An embedding of three components needs 3-D axes.
    """
    points = np.asarray(encoder.transform(X))
    if points.shape[1] not in (2, 3):
        raise ValueError(f"Only 2 or 3 components can be drawn; this has {points.shape[1]}.")
    ax = axes(ax, "3d" if points.shape[1] == 3 else None)
    if (ax.name == "3d") != (points.shape[1] == 3):
        raise ValueError("Three components need 3-D axes, and two need flat ones.")
    codes, labels = pd.factorize(np.asarray(y), sort=True, use_na_sentinel=False)
    if len(codes) != len(points):
        raise ValueError(f"X has {len(points)} samples, and y has {len(codes)} labels.")
    size = float(np.clip(90 / len(points) ** 0.5, 2, 7))
    styles = zip(range(len(labels)), cycle(COLOURS), cycle(MARKERS))
    handles = [
        ax.plot(*points[codes == code].T, marker, color=colour, ms=size, markeredgewidth=0)[0]
        for code, colour, marker in styles
    ]
    for handle in handles:
        handle.set_rasterized(len(points) > VECTOR_POINTS)
    if len(labels) <= lcm(len(COLOURS), len(MARKERS)):  # or two would look the same
        side_legend(ax, handles, map(shortened, labels), markerscale=6 / size)
    if ax.name == "3d":
        ax.set_box_aspect(None, zoom=0.85)  # type: ignore[call-arg]  # room for the third label
    ax.set(
        **{f"{axis}label": f"component {n}" for n, axis in enumerate("xyz"[: points.shape[1]], 1)}
    )
    return ax
