"""What the held-out probabilities of one of two classes, or of an event by a time, are worth."""

import numpy as np
from matplotlib.axes import Axes

from featsieve.evaluation.summary import Evaluation
from featsieve.plot.predictions import axes_for
from featsieve.plot.style import BLUE, GREY, legend_below, percent, shortened
from featsieve.tasks.diagnosis import Diagnosis
from featsieve.tasks.precision import precision_curve
from featsieve.tasks.prognosis import Prognosis
from featsieve.tasks.survival import Survival

THRESHOLDS = 60
HIGHEST_ODDS = 10  # times those of the prevalence


def calibration(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw the share of cases, with its 95% interval, in groups of like predicted probability.

    For survival, a case is an event by the horizon.
    """
    test, ax = _checked(evaluation), axes_for(evaluation, None, "calibration", ax)
    predicted, observed, low, high = test.calibration_bins().T
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    ax.vlines(predicted, low, high, color=BLUE, linewidth=1)
    ax.plot(predicted, observed, "o-", color=BLUE, ms=5, clip_on=False)
    top = min(1, 1.05 * max(predicted.max(), high.max()))
    ax.set(xlim=(0, top), ylim=(0, top), ylabel="observed share")
    ax.set_xlabel(f"predicted {_probability(test)}", parse_math=False)
    ax.xaxis.set_major_formatter(percent)
    ax.yaxis.set_major_formatter(percent)
    return ax


def net_benefit(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw the decision curve: acting on the probabilities, against acting on all or on none."""
    test, ax = _checked(evaluation), axes_for(evaluation, None, "net-benefit", ax)
    probabilities = np.asarray(test.probabilities)
    prevalence = test.net_benefit(np.zeros(1), probabilities)[0]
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
    ax.set_xlabel(f"threshold of {_probability(test)}", parse_math=False)
    ax.set_ylabel("net benefit")
    ax.xaxis.set_major_formatter(percent)
    return ax


def precision_recall(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw the precision-recall curve of the pooled folds, whose area is the average precision."""
    ax, test = axes_for(evaluation, None, "roc", ax), _checked(evaluation)
    assert isinstance(test, Diagnosis)
    recalls, precisions = precision_curve(test)
    handles = [
        *ax.plot(recalls, precisions, color=BLUE, drawstyle="steps-pre"),
        ax.axhline(float(test.weights() @ test.present), color=GREY, linestyle=":"),
    ]
    area = np.diff(recalls) @ precisions[1:]
    legend_below(ax, handles, [f"average precision {area:.2f}", "chance"])
    ax.set(xlim=(0, 1), ylim=(0, 1.03), xlabel="recall (sensitivity)", ylabel="precision (PPV)")
    return ax


def probabilistic_test(evaluation: Evaluation) -> Diagnosis | Prognosis | None:
    """None unless these figures can be drawn."""
    truth, classes = evaluation.truth, evaluation.truth.as_classes()
    if isinstance(truth, Survival):
        test = truth.prognosis(evaluation.forecasts)
        return test if test.probabilities is not None and 0 < test.incidence()[0] < 1 else None
    if classes is None or len(classes.labels) != 2 or not classes.can_be_learnt():
        return None
    diagnosis = classes.diagnosis(evaluation.forecasts)
    return None if diagnosis.probabilities is None else diagnosis


def _checked(evaluation: Evaluation) -> Diagnosis | Prognosis:
    if (test := probabilistic_test(evaluation)) is None:
        raise ValueError(
            "This figure needs predicted probabilities, and samples of two classes or that were "
            "followed to the horizon."
        )
    return test


def _probability(test: Diagnosis | Prognosis) -> str:
    if isinstance(test, Prognosis):
        return f"risk by time {test.at_time:g}"
    return f"probability of {shortened(test.name)}"
