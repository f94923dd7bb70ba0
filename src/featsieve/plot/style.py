"""What the figures share."""

from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import east_asian_width

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.transforms import ScaledTranslation

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness. Further
# classes get colours that are distinct to most readers, and their markers tell them apart too.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
COLOURS = (
    *(BLUE, RED, GREEN, ORANGE, "#CC79A7", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#7B3FE4", "#999999", "#8C510A", "#E6007E", "#7FD13B"),
    *("#1B1F8A", "#00D5C8", "#E8D800", "#0B5D1E", "#FF9E8F", "#C3B1F5"),
)
MARKERS = "os^DvP"
GREY = "#777777"
NAME_WIDTH = 28  # letters
MOST_TICKS = 50
LETTERS_AN_INCH = 11
LEGEND_ROWS = 15
VECTOR_POINTS = 2000  # more are saved as pixels, to bound the size of a file


def axes(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot as plt  # not for callers who bring their own figure

    return plt.figure(layout="compressed").add_subplot(projection=projection)


def percent(share: float, _: object = None) -> str:
    return f"{100 * share:g}%"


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
    inches = axis.axes.bbox.width / axis.axes.figure.dpi
    crowded = len(texts) * (1 + max(map(len, texts))) > LETTERS_AN_INCH * inches
    slant: dict[str, Any] = {}
    if crowded and axis is axis.axes.xaxis:
        angle = 45 if inches / len(texts) > 0.25 else 90
        slant = {"rotation": angle, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    axis.set_ticks(range(0, len(texts), step), texts[::step], parse_math=False, size=9, **slant)
    axis.set_tick_params(length=0, pad=6)


def side_legend(ax: Axes, handles: Sequence[Artist], labels: Iterable[str], **options: Any) -> None:
    columns = -(-len(handles) // LEGEND_ROWS)
    _legend(
        ax, handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), ncols=columns, **options
    )


def legend_below(ax: Axes, handles: Sequence[Artist], labels: Iterable[str]) -> None:
    """Under the axis title, so that the figure stays as narrow as a phone."""
    texts, inches = list(labels), ax.bbox.width / ax.figure.dpi
    columns = 2 if max(map(len, texts)) <= 7 * inches else 1
    lowered = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": lowered}
    _legend(ax, handles, texts, ncols=columns, columnspacing=1, handlelength=1.6, **place)


def _legend(ax: Axes, handles: Sequence[Artist], labels: Iterable[str], **options: Any) -> None:
    """With each label as plain text. One that starts with _ would otherwise hide its entry."""
    legend = ax.legend(handles, [""] * len(handles), frameon=False, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
