"""The figures that suit a study's kind of target."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from featsieve import plot
from featsieve.engine.arrays import HostArray
from featsieve.plot.style import MOST_TICKS, shortened
from featsieve.report.svg import canvas, data_url, page_style
from featsieve.study.findings import Findings
from featsieve.tasks.classification import Classes
from featsieve.tasks.multilabel import Labels
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival

MOST_FEATURES = MOST_TICKS
MOST_OUTPUTS = {"regression": 6, "multilabel": 12}


@dataclass(frozen=True)
class Pictures:
    scores: str
    heatmap: str
    embedding: str | None
    predictions: list[str]
    n_features: int  # in the heat map
    outputs: list[str]  # the labels or quantities that are drawn


def pictures_of(findings: Findings) -> Pictures:
    outputs = findings.model.target_names_[: MOST_OUTPUTS.get(findings.model.task_)]
    values = findings.values[:, :MOST_FEATURES]
    with page_style():
        return Pictures(
            data_url(plot.score_by_k(findings.evaluation, ax=canvas(6, 2.8))),
            data_url(_heatmap(findings, values, outputs)),
            findings.embedding and data_url(plot.embedding(*findings.embedding, ax=canvas(5, 3.8))),
            [data_url(ax) for ax in _predictions(findings, len(outputs))],
            values.shape[1],
            outputs,
        )


def _heatmap(findings: Findings, values: HostArray, outputs: list[str]) -> Axes:
    rows, blocks, title = _arrangement(findings, values, outputs)
    panel = pd.DataFrame(values[rows], columns=findings.panel["feature"][: values.shape[1]])
    ax = plot.heatmap(panel, blocks, ax=canvas(6.4, max(1.4, 0.17 * values.shape[1] + 0.4)))
    ax.set_xlabel(title, parse_math=False)
    return ax


def _arrangement(
    findings: Findings, values: HostArray, outputs: list[str]
) -> tuple[HostArray, Any, str]:
    """The heat map's samples in order, the block of each, and what to call that order."""
    match findings.target:
        case Classes() as classes:
            return np.arange(len(classes)), classes.plain(), "samples, by class"
        case Labels(present=present):
            labels, rows = np.nonzero(present[:, : len(outputs)].T)
            return rows, np.array(outputs, dtype=object)[labels], "samples that have each label"
        case Survival(times=times, events=events):
            rows = np.argsort(times)
            blocks = np.where(events[rows], "had the event", "was censored")
            return rows, blocks, "samples, from the shortest time to the longest"
        case Quantities(values=y):
            rows = np.argsort(y.reshape(len(y), -1)[:, 0])
            return rows, None, f"samples, from the lowest {shortened(outputs[0])} to the highest"
    main_axis = np.linalg.eigh(values.T @ values).eigenvectors[:, -1]
    return np.argsort(values @ main_axis), None, "samples, along the panel's main trend"


def _predictions(findings: Findings, n_outputs: int) -> list[Axes]:
    evaluation, target = findings.evaluation, findings.target
    if target is None:
        return []
    if isinstance(target, Classes):
        side = float(np.clip(1.6 + 0.2 * len(target.labels), 2.2, 6.4))
        return [plot.confusion(evaluation, target.plain(), ax=canvas(side, side))]
    if isinstance(target, Survival):
        return [plot.survival(evaluation, target.plain(), ax=canvas(4.8, 3))]
    y = pd.DataFrame(target.plain(), columns=findings.model.target_names_)
    if isinstance(target, Labels):
        return [plot.roc(evaluation, y, outputs=range(n_outputs), ax=canvas(3.4, 3.4))]
    side = 3.4 if n_outputs == 1 else 2.1
    return [
        plot.predicted(evaluation, y, output=j, ax=canvas(side, side)) for j in range(n_outputs)
    ]
