"""What the headline of an evaluation predicted for samples that it had not seen.

An evaluation holds the truth as well, so `y` may be left out.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.metrics import auc, roc_curve

from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray
from featsieve.evaluation.predictions import COMBINED, COVARIATES
from featsieve.evaluation.summary import Evaluation
from featsieve.messages import counted
from featsieve.plot import style
from featsieve.plot.style import BLUE, GREY, RED, axes, legend_below, name_ticks, shortened
from featsieve.tasks.prognosis import Prognosis
from featsieve.tasks.registry import TASKS
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Figure

COUNTED_CLASSES = 30
MOST_POINTS, MOST_MARKS = 10_000, 150
RATES = np.linspace(1e-9, 1 - 1e-9, 2001)
DASHES = ("-", "--", "-.")


def confusion(
    evaluation: Evaluation, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw true against predicted class. A sample counts each time that it was held out."""
    ax, classes = axes_for(evaluation, y, "confusion", ax), evaluation.truth.as_classes()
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
    ax.figure.colorbar(image, bar, label="share of the true class", format=style.percent)
    return ax


def predicted(
    evaluation: Evaluation, y: ArrayLike | None = None, *, output: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw predicted against observed values of one output, averaging repeated predictions."""
    ax = axes_for(evaluation, y, "scatter", ax)
    rows, values = evaluation.forecasts.column("row"), evaluation.truth.plain()
    pairs = values.reshape(len(rows), -1)[:, output], _predictions(evaluation)[:, output]
    means = pd.DataFrame(np.transpose(pairs)).groupby(rows).mean().to_numpy()
    observed, guesses = means[spread(len(means), MOST_POINTS)].T
    many = len(guesses) > style.VECTOR_POINTS
    size, alpha = (2, 0.2) if many else (4, 0.6)
    ax.plot(observed, guesses, "o", color=BLUE, ms=size, mew=0, alpha=alpha, rasterized=many)
    ax.axline((observed.mean(),) * 2, slope=1, color=GREY, linestyle=":")
    title = shortened(evaluation.forecasts.target_names[output])
    ax.set_title(", ".join(filter(None, [title, ax.get_title()])), parse_math=False, size="medium")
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

    Two classes have one curve, that of the positive one, with a dot at its threshold. A curve is
    the mean of the folds' own, so that its area is the evaluation's AUC.
    """
    ax, truth = axes_for(evaluation, y, "roc", ax), evaluation.truth
    present, names = truth.as_numbers() == 1, truth.output_names(evaluation.forecasts.target_names)
    classes, predictions = truth.as_classes(), _predictions(evaluation)
    if outputs is None and classes is not None and len(names) == 2:
        outputs, rates = [classes.positive()], classes.diagnosis(evaluation.forecasts).rates()
        point = 1 - rates["specificity"][0], rates["sensitivity"][0]
        ax.plot(*point, "o", color="black", zorder=3)
        predictions = predictions - predictions[:, ::-1]  # as the score has them
    folds, handles, labels = evaluation.forecasts.column("fold"), [], []
    drawn = range(len(names)) if outputs is None else outputs
    for j, colour, dashes in zip(drawn, cycle(style.COLOURS), cycle(DASHES)):
        if curve := _mean_roc(present[:, j], predictions[:, j], folds):
            handles += ax.plot(*curve, color=colour, linestyle=dashes)
            labels.append(f"{shortened(names[j])} (AUC {auc(*curve):.2f})")
    handles += ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    legend_below(ax, handles, [*labels, "chance"])
    ax.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    return ax


def survival(evaluation: Evaluation, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw Kaplan-Meier curves of the lower and the higher predicted risks, with 95% bands, marks
    at censored times, and the numbers at risk. With competing events, draw cumulative incidence.

    A sample is in the group of the first fold that held it out. A data frame y names the time.
    """
    ax, truth = axes_for(evaluation, y, "kaplan-meier", ax), evaluation.truth
    assert isinstance(truth, Survival)
    every, last = truth.prognosis(evaluation.forecasts), truth.times.max()
    ticks = [t for t in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, last) if t <= last]
    is_incidence = bool(every.competing.any())
    _write_under(ax, "at risk", {}, 0, "black")
    for name, group in every.risk_groups().items():
        line = name.startswith("higher")
        colour, label = (BLUE, RED)[line], f"{name}, {counted(group.events.sum(), 'event')}"
        _risk_group(ax, group, is_incidence, color=colour, linestyle=DASHES[line], label=label)
        at_risk = {tick: f"{np.count_nonzero(group.times >= tick):,}" for tick in ticks}
        _write_under(ax, name.split()[0], at_risk, 1 + line, colour)
    ax.legend(loc="upper left" if is_incidence else "lower left", frameon=False)
    ax.set(xticks=ticks, ylim=(0, 1.03), xlim=(0, None))
    ax.set_ylabel("cumulative incidence" if is_incidence else "share without the event")
    ax.set_xlabel(shortened(time_name(evaluation, y)), parse_math=False)
    ax.yaxis.set_major_formatter(style.percent)
    return ax


def time_name(evaluation: Evaluation, y: Any) -> str:
    """The heading of the column of y that holds the times."""
    rows, times = evaluation.forecasts.column("row"), evaluation.truth.plain()["time"]
    columns = y.items() if isinstance(y, pd.DataFrame) else ()
    names = [str(name) for name, cells in columns if np.array_equal(cells.iloc[rows], times)]
    return names[0] if names and names[0] not in ("0", "1", "y0", "y1") else "time"


def predictors_of(evaluation: Evaluation) -> str:
    """What the headline's predictions were made from. Empty if there were no covariates."""
    if evaluation.predicted_by == COMBINED or evaluation.models[0].covariate_names_:
        return "the panel and the covariates"
    return "the panel alone" if COVARIATES in evaluation.summary["method"].tolist() else ""


def axes_for(evaluation: Evaluation, y: Any, figure: Figure, ax: Axes | None) -> Axes:
    """Axes whose title says which model is drawn, if this figure suits the evaluation."""
    if figure not in TASKS[evaluation.task].figures:
        tasks = " or ".join(name for name, kind in TASKS.items() if figure in kind.figures)
        raise ValueError(f"This figure is for {tasks}, and the evaluation is of {evaluation.task}.")
    if y is not None and len(y) <= evaluation.predictions["row"].max():
        raise ValueError(f"y has {len(y)} rows, which is fewer than were evaluated.")
    ax = axes(ax)
    ax.set_title(predictors_of(evaluation), size="medium")
    return ax


def _mean_roc(present: HostArray, scores: HostArray, folds: HostArray) -> tuple[HostArray, ...]:
    """Each fold counts by its pairs of a case and another sample. Empty if there is no pair."""
    heights, pairs = [], []
    for rows in (folds == fold for fold in np.unique(folds)):
        if count := present[rows].sum() * (~present[rows]).sum():
            heights.append(np.interp(RATES, *roc_curve(present[rows], scores[rows])[:2]))
            pairs.append(count)
    return (np.r_[0, RATES, 1], np.r_[0, np.average(heights, 0, pairs), 1]) if pairs else ()


def _predictions(evaluation: Evaluation) -> HostArray:
    return np.concatenate([fold.predictions for fold in evaluation.held_out])


def _write_under(ax: Axes, label: str, texts: dict[float, str], line: int, colour: str) -> None:
    """A row of a table below the axis title."""
    place: dict[str, Any] = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points"}
    ax.annotate(label, (0, 0), (-18, -40 - 13 * line), color=colour, ha="right", **place)
    for x, text in texts.items():
        ax.annotate(text, (x, 0), (0, -40 - 13 * line), color=colour, ha="center", **place)


def _write_counts(ax: Axes, counts: HostArray, shares: HostArray) -> None:
    points = 72 * ax.bbox.width / ax.figure.dpi / len(counts)  # of a cell
    size = float(np.clip(1.4 * points / len(str(counts.max())), 5, 10))
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.6 else "black"
        text = ax.text(column, row, str(counts[row, column]), color=ink, size=size)
        text.set(ha="center", va="center", in_layout=False)


def _risk_group(ax: Axes, group: Prognosis, is_incidence: bool, **line: Any) -> None:
    times, *shares = group.curve()[["time", "incidence", "low", "high"]].to_numpy().T
    share, low, high = shares if is_incidence else 1 - np.array(shares)
    ax.step(times, share, where="post", **line)
    ax.fill_between(times, low, high, step="post", color=line["color"], alpha=0.15, lw=0)
    lost = np.sort(group.times[~group.events & ~group.competing])
    lost = lost[spread(len(lost), MOST_MARKS)]
    heights = share[times.searchsorted(lost, "right") - 1]
    ax.scatter(lost, heights, 25, line["color"], marker="|", linewidths=0.6)
