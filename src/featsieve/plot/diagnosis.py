"""What the held-out probabilities of one of two classes are worth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from featsieve.engine.arrays import HostArray
from featsieve.evaluation.summary import Evaluation
from featsieve.plot.style import BLUE, GREY, axes, legend_below, shortened
from featsieve.tasks.diagnosis import Diagnosis

THRESHOLDS = 60
HIGHEST_ODDS = 10  # times those of the prevalence


def calibration(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw the share of cases, with its 95% interval, in groups of like predicted probability."""
    (test, _), ax = _diagnosis(evaluation), axes(ax)
    predicted, observed, low, high = test.calibration_bins().T
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    ax.vlines(predicted, low, high, color=BLUE, linewidth=1)
    ax.plot(predicted, observed, "o-", color=BLUE, ms=5, clip_on=False)
    top = min(1, 1.05 * max(predicted.max(), high.max()))
    ax.set(xlim=(0, top), ylim=(0, top), ylabel="observed share")
    ax.set_xlabel(f"probability of {shortened(test.name)}", parse_math=False)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def net_benefit(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw the decision curve: acting on the probabilities, against acting on all or on none."""
    (test, probabilities), ax = _diagnosis(evaluation), axes(ax)
    prevalence = test.weights() @ test.present
    odds = HIGHEST_ODDS * prevalence / (1 - prevalence)
    thresholds = np.linspace(0, odds / (1 + odds), THRESHOLDS)
    by_model, on_all = (
        test.net_benefit(thresholds, p) for p in (probabilities, np.ones(len(probabilities)))
    )
    handles = [
        *ax.plot(thresholds, by_model, color=BLUE, lw=2, zorder=3),
        *ax.plot(thresholds, on_all, color="black", linestyle="--", lw=1),
        ax.axhline(0, color=GREY, linestyle=":"),
    ]
    legend_below(ax, handles, ["act on the model", "on all", "on none"])
    ax.set(xlim=(0, thresholds[-1]), ylim=(-0.15 * prevalence, 1.05 * prevalence))
    ax.set(xlabel="probability at which to act", ylabel="net benefit")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def has_probabilities(evaluation: Evaluation) -> bool:
    """Whether these figures can be drawn."""
    classes = evaluation.truth.as_classes()
    if classes is None or len(classes.labels) != 2 or not classes.can_be_learnt():
        return False
    return classes.diagnosis(evaluation.forecasts).probabilities is not None


def _diagnosis(evaluation: Evaluation) -> tuple[Diagnosis, HostArray]:
    classes = evaluation.truth.as_classes()
    if classes is None or not has_probabilities(evaluation):
        raise ValueError("This figure needs samples of two classes, and predicted probabilities.")
    test = classes.diagnosis(evaluation.forecasts)
    assert test.probabilities is not None
    return test, test.probabilities
