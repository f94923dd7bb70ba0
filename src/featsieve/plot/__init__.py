"""Figures. Each function draws on `ax`, or on a new figure without one, and returns the axes."""

from featsieve.plot.images import overlap, pixels
from featsieve.plot.paths import path
from featsieve.plot.samples import embedding
from featsieve.plot.tuning import accuracy_by_alpha, accuracy_by_centers, costs_by_alpha, gates

__all__ = [
    "accuracy_by_alpha",
    "accuracy_by_centers",
    "costs_by_alpha",
    "embedding",
    "gates",
    "overlap",
    "path",
    "pixels",
]
