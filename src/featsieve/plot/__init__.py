"""Figures. Each function draws on `ax`, or on a new figure without one, and returns the axes."""

from featsieve.plot.diagnosis import calibration, net_benefit, precision_recall
from featsieve.plot.dots import dots
from featsieve.plot.images import overlap, pixels
from featsieve.plot.paths import path
from featsieve.plot.predictions import confusion, predicted, roc, survival
from featsieve.plot.samples import embedding
from featsieve.plot.scores import score_by_k
from featsieve.plot.tuning import accuracy_by_alpha, accuracy_by_centers, costs_by_alpha, gates
from featsieve.plot.values import heatmap, interaction

__all__ = [
    "accuracy_by_alpha",
    "accuracy_by_centers",
    "calibration",
    "confusion",
    "costs_by_alpha",
    "dots",
    "embedding",
    "gates",
    "heatmap",
    "interaction",
    "net_benefit",
    "overlap",
    "path",
    "pixels",
    "precision_recall",
    "predicted",
    "roc",
    "score_by_k",
    "survival",
]
