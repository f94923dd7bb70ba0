"""Samples in a centroid-encoder's embedding."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from featsieve.methods.centroid_encoder import CentroidEncoder
from featsieve.plot.style import COLOURS, MARKERS, axes

LEGEND_ROWS = 15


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
    size = float(np.clip(70 / len(points) ** 0.5, 2, 5))
    # The two cycles have no common factor, so 42 classes each get their own pair.
    styles = zip(range(len(labels)), cycle(COLOURS), cycle(MARKERS))
    handles = [
        ax.plot(*points[codes == code].T, marker, color=colour, ms=size, markeredgewidth=0)[0]
        for code, colour, marker in styles
    ]
    legend = ax.legend(
        handles,
        map(str, labels),
        loc="center left",
        bbox_to_anchor=(1.1 if ax.name == "3d" else 1, 0.5),
        ncols=-(-len(labels) // LEGEND_ROWS),
        markerscale=6 / size,
        frameon=False,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    ax.set(
        **{f"{axis}label": f"component {n}" for n, axis in enumerate("xyz"[: points.shape[1]], 1)}
    )
    return ax
