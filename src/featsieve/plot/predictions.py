"""What the headline of an evaluation predicted for samples that it had not seen.

An evaluation holds the truth as well, so `y` may be left out.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike
from scipy.stats import CensoredData, ecdf
from sklearn.metrics import roc_curve

from featsieve.engine.arrays import HostArray
from featsieve.evaluation.summary import Evaluation
from featsieve.messages import counted
from featsieve.plot import style
from featsieve.plot.style import BLUE, GREY, RED, axes, legend_below, name_ticks, shortened
from featsieve.tasks.prognosis import at_higher_risk
from featsieve.tasks.registry import TASKS
from featsieve.tasks.scores import ordered_pairs, pooled
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Figure

COUNTED_CLASSES = 30
DASHES = ("-", "--", "-.")


def confusion(
    evaluation: Evaluation, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw true against predicted class. A sample counts each time that it was held out."""
    _check(evaluation, y, "confusion")
    ax, classes = axes(ax), evaluation.truth.as_classes()
    assert classes is not None
    guesses = classes.codes_of(evaluation.predictions["prediction"])
    counts = np.zeros((len(classes.labels),) * 2, dtype=int)
    np.add.at(counts, (classes.codes, guesses), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    if len(counts) <= COUNTED_CLASSES:
        _write_counts(ax, counts, shares)
    name_ticks(ax.xaxis, classes.labels)
    name_ticks(ax.yaxis, classes.labels)
    ax.set(xlabel="predicted class", ylabel="true class")
    bar = ax.inset_axes((1.03, 0, 0.035, 1))
    ax.figure.colorbar(image, bar, label="share of the true class", format=PercentFormatter(1))
    return ax


def predicted(
    evaluation: Evaluation, y: ArrayLike | None = None, *, output: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw predicted against observed values of one output, averaging repeated predictions."""
    _check(evaluation, y, "scatter")
    rows, values = evaluation.forecasts.column("row"), evaluation.truth.plain()
    pairs = values.reshape(len(rows), -1)[:, output], _predictions(evaluation)[:, output]
    observed, guesses = pd.DataFrame(np.transpose(pairs)).groupby(rows).mean().to_numpy().T
    ax, many = axes(ax), len(guesses) > style.VECTOR_POINTS
    size, alpha = (2, 0.2) if many else (4, 0.6)
    ax.plot(observed, guesses, "o", color=BLUE, ms=size, mew=0, alpha=alpha, rasterized=many)
    ax.axline((observed.mean(),) * 2, slope=1, color=GREY, linestyle=":")
    title = shortened(evaluation.forecasts.target_names[output])
    ax.set_title(title, parse_math=False, size="medium")
    ends = (*ax.get_xlim(), *ax.get_ylim())
    span = min(ends), max(ends)
    ax.set(xlabel="observed", ylabel="predicted", xlim=span, ylim=span, aspect="equal")
    return ax


def roc(
    evaluation: Evaluation,
    y: ArrayLike | None = None,
    *,
    outputs: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a ROC curve for each label, or class against the rest, or for those at `outputs`.

    Two classes have one curve, that of the positive one, with a dot at its threshold.
    """
    _check(evaluation, y, "roc")
    ax, truth, predictions = axes(ax), evaluation.truth, _predictions(evaluation)
    present, names = truth.as_numbers() == 1, truth.output_names(evaluation.forecasts.target_names)
    classes = truth.as_classes()
    if outputs is None and classes is not None and len(names) == 2:
        outputs, rates = [classes.positive()], classes.diagnosis(evaluation.forecasts).rates()
        point = 1 - rates["specificity"][0], rates["sensitivity"][0]
        ax.plot(*point, "o", color="black", zorder=3)
    folds, handles, labels = evaluation.forecasts.column("fold"), [], []
    drawn = range(len(names)) if outputs is None else outputs
    for j, colour, dashes in zip(drawn, cycle(style.COLOURS), cycle(DASHES)):
        flags, scores = present[:, [j]], predictions[:, [j]]
        area, _ = pooled([ordered_pairs(flags[folds == f], scores[folds == f]) for f in set(folds)])
        if not np.isnan(area):
            handles += ax.plot(*roc_curve(flags, scores)[:2], color=colour, linestyle=dashes)
            labels.append(f"{shortened(names[j])} (AUC {area:.2f})")
    handles += ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    legend_below(ax, handles, [*labels, "chance"])
    ax.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    return ax


def survival(evaluation: Evaluation, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw Kaplan-Meier curves of the lower and the higher predicted risks, and numbers at risk.

    A sample is in the group of the first fold that held it out.
    """
    _check(evaluation, y, "kaplan-meier")
    ax, firsts = axes(ax), evaluation.forecasts.first_times()
    truth = Survival.of(evaluation.truth.plain())
    higher = at_higher_risk(evaluation.forecasts)[firsts]
    groups = {"lower": truth.of_rows(firsts[~higher]), "higher": truth.of_rows(firsts[higher])}
    ticks = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, truth.times.max())
    ticks = [tick for tick in ticks if tick <= truth.times.max()]
    for line, (name, group) in enumerate(groups.items()):
        colour, label = (BLUE, RED)[line], f"{name} risk, {counted(group.events.sum(), 'event')}"
        if len(group):
            _kaplan_meier(ax, group, color=colour, linestyle=DASHES[line], label=label)
        at_risk = {tick: f"{np.count_nonzero(group.times >= tick):,}" for tick in ticks}
        _write_under(ax, at_risk, line, colour)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, borderaxespad=0)
    ax.set(xlabel="time, and numbers at risk", ylabel="share without the event", xticks=ticks)
    ax.set(ylim=(0, 1.03), xlim=(0, None))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _check(evaluation: Evaluation, y: Any, figure: Figure) -> None:
    if figure not in TASKS[evaluation.task].figures:
        tasks = " or ".join(name for name, kind in TASKS.items() if figure in kind.figures)
        raise ValueError(f"This figure is for {tasks}, and the evaluation is of {evaluation.task}.")
    if y is not None and len(y) <= evaluation.predictions["row"].max():
        raise ValueError(f"y has {len(y)} rows, which is fewer than were evaluated.")


def _predictions(evaluation: Evaluation) -> HostArray:
    return np.concatenate([fold.predictions for fold in evaluation.held_out])


def _write_under(ax: Axes, texts: dict[float, str], line: int, colour: str) -> None:
    """A row of a table below the axis title."""
    for x, text in texts.items():
        place: dict[str, Any] = {
            "xycoords": ax.get_xaxis_transform(),
            "textcoords": "offset points",
        }
        ax.annotate(text, (x, 0), (0, -46 - 13 * line), color=colour, ha="center", **place)


def _write_counts(ax: Axes, counts: HostArray, shares: HostArray) -> None:
    points = 72 * ax.bbox.width / ax.figure.dpi / len(counts)  # of a cell
    size = float(np.clip(1.4 * points / len(str(counts.max())), 5, 10))
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.6 else "black"
        text = ax.text(column, row, str(counts[row, column]), color=ink, size=size)
        text.set(ha="center", va="center", in_layout=False)


def _kaplan_meier(ax: Axes, group: Survival, **line: Any) -> None:
    curve = ecdf(CensoredData.right_censored(group.times, ~group.events)).sf
    ax.step(np.r_[0, curve.quantiles], np.r_[1, curve.probabilities], where="post", **line)
