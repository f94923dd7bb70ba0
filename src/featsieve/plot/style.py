"""What the figures share."""

from matplotlib import pyplot as plt
from matplotlib.axes import Axes

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
COLOURS = (BLUE, RED, GREEN, ORANGE, "#CC79A7", "#56B4E9", "#000000")
MARKERS = "os^DvP"
GREY = "#777777"


def axes(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    return plt.figure(layout="constrained").add_subplot(projection=projection)
