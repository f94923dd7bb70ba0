"""The values of a panel, sample by sample."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.plot.style import MOST_TICKS, axes, name_ticks, shortened
from featsieve.tasks.scores import format_number

STRIPES = 720
DEEPEST = 2.5  # standard deviations
SAMPLES_A_SQUARE, MOST_RANGES = 15, 6


def heatmap(panel: pd.DataFrame, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a table such as `PanelModel.transform` returns: standardised, with a row a feature.

    Samples keep their order within each class of `y`. Classes are equally wide, so that a rare
    one can be seen, and neighbours are averaged where there are too many to draw.
    """
    table = pd.DataFrame(panel)
    values = table.to_numpy(dtype=float)
    values = Scaling.measure(values, np.random.default_rng(0)).apply(values)
    classes = pd.Categorical(np.zeros(len(table)) if y is None else y)  # type: ignore[arg-type]
    classes = classes.remove_unused_categories()
    if len(classes) != len(table):
        raise ValueError(f"panel has {len(table)} samples, and y has {len(classes)} labels.")
    ax, count = axes(ax), len(classes.categories)
    blocks = [_stripes(values[classes.codes == c], -(-STRIPES // count)) for c in range(count)]
    image = ax.imshow(
        np.concatenate(blocks).T,
        cmap="RdBu_r",
        vmin=-DEEPEST,
        vmax=DEEPEST,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, count - 0.5, table.shape[1] - 0.5, -0.5),
    )
    if count <= MOST_TICKS:
        borders = np.arange(count - 1) + 0.5
        ax.vlines(borders, *ax.get_ylim(), color="white", lw=min(7, 40 / count))
        ax.vlines(borders, *ax.get_ylim(), color="black", lw=min(1, 6 / count))
    ax.set_frame_on(False)
    name_ticks(ax.yaxis, table.columns)
    name_ticks(ax.xaxis, [""] if y is None else classes.categories)
    ax.figure.colorbar(image, ax.inset_axes((1.02, 0, 0.02, 1)), label="SD from the mean")
    return ax


def interaction(pair: pd.DataFrame, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw the mean of a numeric y over a grid of two columns, each cut into ranges of equal count.

    The name of y, if it is a series, labels the colours.
    """
    ax, count = axes(ax), int(np.clip(np.sqrt(len(pair) / SAMPLES_A_SQUARE), 3, MOST_RANGES))
    across, up = (_ranges(column, count) for _, column in pair.items())
    means = pd.Series(np.asarray(y, float)).groupby([up, across], observed=False).mean().unstack()
    image = ax.imshow(means, cmap="viridis", origin="lower", aspect="auto")
    for axis, ranges, name in zip((ax.xaxis, ax.yaxis), (across, up), pair.columns, strict=True):
        name_ticks(axis, ranges.categories)
        axis.set_label_text(shortened(name), parse_math=False)
    bar = ax.figure.colorbar(image, ax.inset_axes((1.04, 0, 0.05, 1)))
    bar.set_label(str(getattr(y, "name", None) or "mean of y"), parse_math=False)
    return ax


def _ranges(column: pd.Series, count: int) -> "pd.Categorical[str]":
    """Each is named by its least and greatest value. A column of few values keeps them apart."""
    bins = column if column.nunique() <= count else np.ceil(count * column.rank(pct=True))
    ends = column.groupby(bins).agg(["min", "max"])
    names = [" to ".join(dict.fromkeys(map(format_number, row))) for row in ends.to_numpy()]
    names = [name + " " * names[:j].count(name) for j, name in enumerate(names)]
    return pd.Categorical.from_codes(ends.index.get_indexer(pd.Index(bins)), pd.Index(names))


def _stripes(rows: HostArray, count: int) -> HostArray:
    """Exactly `count` rows: means of neighbours if there were more, repeats if fewer."""
    starts = np.arange(count) * len(rows) // count
    sizes = np.maximum(np.diff(starts, append=len(rows)), 1)
    return np.add.reduceat(rows, starts) / sizes[:, None]
