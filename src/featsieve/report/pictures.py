"""A report's figures. Its task names those that show its predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from featsieve.evaluation.summary import Evaluation
from featsieve.plot import diagnosis, predictions
from featsieve.plot.samples import embedding
from featsieve.plot.scores import score_by_k
from featsieve.plot.style import MOST_TICKS
from featsieve.plot.values import heatmap
from featsieve.report.svg import Image, canvas, image_of, page_style
from featsieve.tasks.target import Figure

if TYPE_CHECKING:
    from featsieve.study.study import Study

MOST_FEATURES = MOST_TICKS
LONGEST_SYMBOL = 16  # letters; a longer second name is a description
MOST_CURVES, MOST_SCATTERS = 12, 6
SIDE = 2.35  # inches; with their labels, three figures fill a page and one a phone


class Picture(NamedTuple):
    name: str  # of the file that it is saved as
    image: Image
    alt: str
    caption: str


Drawn = Iterator[tuple[Axes, str, str]]  # with its alt text and its caption


def _confusion(evaluation: Evaluation, outputs: list[Any]) -> Drawn:
    side = float(np.clip(1.4 + 0.2 * len(outputs), SIDE, 7))
    yield (
        predictions.confusion(evaluation, ax=canvas(side, side)),
        f"Confusion matrix of true against predicted class, for {len(outputs)} classes.",
        "Each row is a true class, and shows what its samples were taken for. Correct predictions "
        "lie on the diagonal.",
    )


def _roc(evaluation: Evaluation, outputs: list[Any]) -> Drawn:
    caption = "How many cases are found, against how many others are wrongly flagged. "
    if evaluation.classes is None:
        drawn, caption = (
            range(min(len(outputs), MOST_CURVES)),
            caption + _first(MOST_CURVES, outputs),
        )
    else:
        drawn, caption = None, caption + "The dot is the threshold."
    if len(evaluation.held_out) > 1:
        caption += " The AUC is taken within folds, and the curve pools them."
    yield predictions.roc(evaluation, outputs=drawn, ax=canvas(SIDE, SIDE)), "ROC curve.", caption


def _calibration(evaluation: Evaluation, _: list[Any]) -> Drawn:
    if diagnosis.has_probabilities(evaluation):
        yield (
            diagnosis.calibration(evaluation, ax=canvas(SIDE, SIDE)),
            "Calibration plot of the observed share against the predicted probability.",
            "Groups of samples with like probabilities, and their 95% intervals. Probabilities "
            "that can be taken at their word lie on the dotted line.",
        )


def _net_benefit(evaluation: Evaluation, _: list[Any]) -> Drawn:
    if diagnosis.has_probabilities(evaluation):
        yield (
            diagnosis.net_benefit(evaluation, ax=canvas(SIDE, SIDE)),
            "Decision curve of net benefit against the probability at which one acts.",
            "Cases found for each sample tested, less the cost of false alarms. The model helps "
            "where its curve is the highest.",
        )


def _scatter(evaluation: Evaluation, outputs: list[Any]) -> Drawn:
    for j, output in enumerate(outputs[:MOST_SCATTERS]):
        caption = "Each point is a sample. Perfect predictions would lie on the dotted line. "
        yield (
            predictions.predicted(evaluation, output=j, ax=canvas(SIDE, SIDE)),
            f"Scatter plot of predicted against observed {output}.",
            caption + _first(MOST_SCATTERS, outputs) if j == 0 else "",
        )


def _kaplan_meier(evaluation: Evaluation, _: list[Any]) -> Drawn:
    own = None not in evaluation.forecasts.thresholds.values()
    divide = "average of the samples that the model learnt from" if own else "median"
    yield (
        predictions.survival(evaluation, ax=canvas(3.4, 2.6)),
        "Kaplan-Meier curves of the samples with lower and with higher predicted risk.",
        f"Kaplan-Meier curves of the samples whose predicted risk was below and above the {divide}"
        ", with the numbers still at risk. Where those are few, so is the evidence.",
    )


def _first(most: int, outputs: list[Any]) -> str:
    return (
        f"Only the first {most} of the {len(outputs)} targets are drawn." if outputs[most:] else ""
    )


FIGURES: dict[Figure, Callable[[Evaluation, list[Any]], Drawn]] = {
    "confusion": _confusion,
    "roc": _roc,
    "calibration": _calibration,
    "net-benefit": _net_benefit,
    "scatter": _scatter,
    "kaplan-meier": _kaplan_meier,
}


def prediction_pictures(evaluation: Evaluation) -> list[Picture]:
    truth = evaluation.truth
    outputs = truth.output_names(evaluation.forecasts.target_names)
    with page_style():
        return [
            Picture(figure, image_of(ax), alt, caption)
            for figure in truth.report_figures()
            for ax, alt, caption in FIGURES[figure](evaluation, outputs)
        ]


@dataclass(frozen=True)
class StudyPictures:
    """None where a figure would only show what noise shows too."""

    scores: Image | None = None
    heatmap: Image | None = None
    has_blocks: bool = False  # of samples, in the heat map
    n_features: int = 0  # in the heat map
    embedding: Image | None = None


def study_pictures(study: "Study") -> StudyPictures:
    if not study.evaluation.beats_chance:
        return StudyPictures()
    with page_style():
        scores = image_of(score_by_k(study.evaluation, ax=canvas(3.6, 2.5)))
        target, values = study.samples.target, study.portrait.values[:, :MOST_FEATURES]
        outputs, count = target.output_names(study.model.target_names_), values.shape[1]
        order = target.sample_order(values, outputs[:MOST_CURVES])
        panel = pd.DataFrame(values[order.rows], columns=_labels(study.panel)[:count])
        ax = heatmap(panel, order.blocks, ax=canvas(6, max(1.2, 0.17 * count + 0.3)))
        ax.set_xlabel(order.title, parse_math=False)
        mapped = study.portrait.embedding and embedding(
            *study.portrait.embedding, ax=canvas(4, 3.4)
        )
        return StudyPictures(
            scores,
            image_of(ax),
            order.blocks is not None,
            count,
            image_of(mapped) if mapped else None,
        )


def _labels(panel: pd.DataFrame) -> list[str]:
    """A feature's second name, such as its gene symbol, is the one that people know."""
    labels = []
    for row in panel.to_dict("records"):
        alias, level = row.get("alias", ""), row.get("level")
        name = alias if 0 < len(alias) <= LONGEST_SYMBOL else row["feature"]
        labels.append(f"{name} = {level}" if level else name)
    return labels
