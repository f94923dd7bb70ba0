"""The figures of the page's part on types."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from featsieve import plot
from featsieve.cells.expression import Expression
from featsieve.plot.style import MOST_TICKS
from featsieve.report.svg import Image, canvas, image_of, page_style

MOST_GENES = 2 * MOST_TICKS
INCHES_A_DOT = 0.17


def dot_plots(expression: Expression, labels: Mapping[str, str]) -> list[Image]:
    """The head of the panel, type by type, in as many figures as it takes to name every gene."""
    means, detection = (
        frame.iloc[:, :MOST_GENES].rename(columns=labels)
        for frame in (expression.means, expression.detection)
    )
    by_type = np.argsort(means.to_numpy().argmax(axis=0), kind="stable")
    width, images = float(np.clip(INCHES_A_DOT * len(means), 2.4, 10)), []
    with page_style():
        for genes in np.array_split(by_type, ceil(len(by_type) / MOST_TICKS)):
            ax = canvas(width, INCHES_A_DOT * len(genes) + 0.3)
            images.append(
                image_of(plot.dots(means.iloc[:, genes], detection.iloc[:, genes], ax=ax))
            )
    return images
