"""A report's figures. Its task names those that show its predictions; templates caption them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from featsieve import plot
from featsieve.plot.diagnosis import probabilistic_test
from featsieve.report.svg import Image, canvas, image_of, page_style

if TYPE_CHECKING:
    from featsieve.study.results import Results
    from featsieve.study.study import Study

MOST_CURVES, MOST_SCATTERS = 12, 6
SIDE = 2.35  # inches; with their labels, three figures fill a page and one a phone


def prediction_pictures(results: "Results") -> list[tuple[str, Image]]:
    """Each with the name of its kind."""
    with page_style():
        return [(name, image_of(ax)) for name, ax in _of_predictions(results)]


def _of_predictions(results: "Results") -> Iterator[tuple[str, Axes]]:
    evaluation, truth = results.evaluation, results.evaluation.truth
    count = len(truth.output_names(evaluation.forecasts.target_names))
    for name in truth.report_figures():
        if name == "confusion":
            side = float(np.clip(1.4 + 0.2 * count, SIDE, 7))
            yield name, plot.confusion(evaluation, ax=canvas(side, side))
        elif name == "roc" and truth.can_be_learnt():
            outputs = range(min(count, MOST_CURVES)) if evaluation.classes is None else None
            yield name, plot.roc(evaluation, outputs=outputs, ax=canvas(SIDE, SIDE))
            if "average precision" in evaluation.measures["measure"].tolist():
                yield "precision-recall", plot.precision_recall(evaluation, ax=canvas(SIDE, SIDE))
        elif name == "scatter":
            for output in range(min(count, MOST_SCATTERS)):
                yield name, plot.predicted(evaluation, output=output, ax=canvas(SIDE, SIDE))
        elif name == "kaplan-meier":
            yield name, plot.survival(evaluation, results.y, ax=canvas(3.1, SIDE))
        elif probabilistic_test(evaluation):
            draw = plot.calibration if name == "calibration" else plot.net_benefit
            yield name, draw(evaluation, ax=canvas(SIDE, SIDE))


def study_pictures(study: "Study", labels: dict[str, str]) -> dict[str, Image]:
    """By name. There is none if they would only show what noise shows too."""
    with page_style():
        drawn = _of_study(study, labels) if study.evaluation.beats_chance else ()
        return {name: image_of(ax) for name, ax in drawn}


def _of_study(study: "Study", labels: dict[str, str]) -> Iterator[tuple[str, Axes]]:
    yield "scores", plot.score_by_k(study.evaluation, label="the panel", ax=canvas(3.6, 2.5))
    portrait, target = study.portrait, study.portrait.target
    names = [
        labels[row["feature"]] + (f" = {row['level']}" if row.get("level") else "")
        for row in study.panel.to_dict("records")
    ]
    outputs, count = target.output_names(study.model.target_names_), portrait.values.shape[1]
    order = target.sample_order(portrait.values, outputs[:MOST_CURVES])
    panel = pd.DataFrame(portrait.values[order.rows], columns=names[:count])
    ax = plot.heatmap(panel, order.blocks, ax=canvas(6, max(1.2, 0.17 * count + 0.3)))
    ax.set_xlabel(order.title, parse_math=False)
    yield "heatmap", ax
    if (pair := portrait.pair) is not None:
        columns = pd.DataFrame(pair.values, columns=[names[place] for place in pair.places])
        yield "interaction", plot.interaction(columns, pair.outcome, ax=canvas(SIDE, SIDE))
    if (parts := portrait.embedding) is not None:
        yield "map", plot.embedding(parts.encoder(), *parts.held_out, ax=canvas(4, 3.4))
