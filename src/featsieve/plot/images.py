"""Chosen pixels over an image."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from featsieve.engine.arrays import HostArray
from featsieve.plot.style import BLUE, GREEN, ORANGE, axes
from featsieve.selectors.selector import RankingSelector


def pixels(
    selector: RankingSelector, image: ArrayLike, *, k: int | None = None, ax: Axes | None = None
) -> Axes:
    """Mark the best `k` pixels by score, on a 2-D image whose rows were flattened into X."""
    panel = selector.panel(k)
    ax, (x, y) = _backdrop(ax, image, selector)
    marks = ax.scatter(x[panel], y[panel], _mark_area(image), selector.scores_[panel], vmin=0)
    marks.set(cmap="Blues", edgecolor=BLUE, linewidth=0.6)
    ax.figure.colorbar(marks, ax=ax, label="score", shrink=0.8)
    ax.set_title(f"{len(panel)} pixels")
    return ax


def overlap(
    first: RankingSelector,
    second: RankingSelector,
    image: ArrayLike,
    *,
    k: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Mark the pixels that both selectors chose, and those that only one did."""
    a, b = set(first.panel(k)), set(second.panel(k))
    ax, (x, y) = _backdrop(ax, image, first, second)
    for chosen, label, colour, marker in (
        (a & b, "both", BLUE, "o"),
        (a - b, "first only", ORANGE, "^"),
        (b - a, "second only", GREEN, "s"),
    ):
        where, counted = sorted(chosen), f"{label} ({len(chosen)})"
        ax.scatter(x[where], y[where], _mark_area(image), colour, marker=marker, label=counted)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return ax


def _mark_area(image: ArrayLike) -> float:
    """About a pixel of the image, within what can be seen and what fits a legend."""
    return float(np.clip(170 / max(np.shape(image)), 3, 11) ** 2)


def _backdrop(
    ax: Axes | None, image: ArrayLike, *selectors: RankingSelector
) -> tuple[Axes, HostArray]:
    """Draw the image, and return the x and y of every feature."""
    shades = np.asarray(image)
    for selector in selectors:
        if shades.ndim != 2 or shades.size != selector.n_features_in_:
            raise ValueError(
                f"image must be 2-D with {selector.n_features_in_} pixels, one for each feature; "
                f"its shape is {shades.shape}."
            )
    ax = axes(ax)
    ax.imshow(shades, cmap="gray_r", alpha=0.45)
    ax.set(xticks=[], yticks=[])
    return ax, np.indices(shades.shape).reshape(2, -1)[::-1]
