"""What the figures share."""

from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import east_asian_width

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
COLOURS = (BLUE, RED, GREEN, ORANGE, "#CC79A7", "#56B4E9", "#000000")
MARKERS = "os^DvP"
GREY = "#777777"
NAME_WIDTH = 28  # letters
MOST_TICKS = 50
LEGEND_ROWS = 15
VECTOR_POINTS = 2000  # more are saved as pixels, to bound the size of a file


def axes(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot as plt  # not for callers who bring their own figure

    return plt.figure(layout="compressed").add_subplot(projection=projection)


def shortened(name: object) -> str:
    """On one line, and cut in the middle, since long names often differ only at one end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    wide = any(east_asian_width(letter) in "WF" for letter in text)
    room = NAME_WIDTH // 2 if wide else NAME_WIDTH
    return text if len(text) <= room else f"{text[: room // 2]}…{text[1 - room // 2 :]}"


def name_ticks(axis: Axis, names: Iterable[object]) -> None:
    """Write names at 0, 1, 2 and so on: as many as can be read, slanted if they would collide."""
    texts = [shortened(name) for name in names]
    step = -(-len(texts) // MOST_TICKS)
    crowded = len(texts) * (1 + max(map(len, texts))) > (80 if len(texts) > 20 else 50)
    slant: dict[str, Any] = {}
    if crowded and axis is axis.axes.xaxis:
        angle = 40 if len(texts) <= 20 else 90
        slant = {"rotation": angle, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    axis.set_ticks(range(0, len(texts), step), texts[::step], parse_math=False, size=9, **slant)
    axis.set_tick_params(length=0, pad=6)


def side_legend(ax: Axes, handles: Sequence[Artist], labels: Iterable[str], **options: Any) -> None:
    """To the right of the axes, with each label as plain text."""
    legend = ax.legend(
        handles,
        [""] * len(handles),  # a label that starts with _ would hide its entry
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=-(-len(handles) // LEGEND_ROWS),
        frameon=False,
        **options,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
