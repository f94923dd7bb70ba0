"""Held-out score against the size of the panel."""

from itertools import cycle

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from featsieve.evaluation.predictions import ALL, COMBINED, COVARIATES
from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import metric_name
from featsieve.plot.style import COLOURS, GREY, MARKERS, axes, legend_below, percent, shortened
from featsieve.tasks.scores import PERCENTAGES

METHOD_NAMES = {
    ALL: "all features",
    "random": "random features",
    "anova": "ANOVA features",
    "lasso": "lasso features",
}


def score_by_k(
    evaluation: Evaluation,
    *,
    metric: str | None = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each method's held-out score against K, with the first method's 95% interval.

    `metric` is by default the evaluation's first. A star marks the headline, whose method
    the legend calls `label`, or else by its name.
    """
    summary, headline = evaluation.summary, evaluation.headline
    metric = metric or headline["metric"]
    rows = summary[summary["metric"] == metric]
    if rows.empty:
        raise ValueError(f"metric must be one of {sorted(set(summary['metric']))}; got {metric!r}.")
    ax = axes(ax)
    size = ["method", "k", "auto_k"]
    chosen = rows[(rows[size] == headline[size]).all(axis=1)]
    # An automatic size is a point of its own only for a method that has no curve.
    repeats_a_curve = rows["auto_k"] & rows["method"].isin(rows.loc[~rows["auto_k"], "method"])
    sized = rows[~rows["method"].isin([ALL, COVARIATES, COMBINED]) & ~repeats_a_curve]
    entries = _curves(ax, sized, headline["method"], label)
    for score in rows.loc[rows["method"] == ALL, "score"]:
        entries[METHOD_NAMES[ALL]] = ax.axhline(score, color="black", linestyle="--", lw=1)
    if (own := sized[sized["method"] == headline["method"]])["chance"].nunique() > 1:
        (entries["chance"],) = ax.plot(own.groupby("k")["chance"].mean(), ":", color=GREY)
    elif rows["chance"].notna().any():
        entries["chance"] = ax.axhline(chosen["chance"].iloc[0], color=GREY, linestyle=":")
    entries["each fold's own size" if headline["auto_k"] else "chosen size"] = _star(
        ax, chosen.iloc[0]
    )
    legend_below(ax, list(entries.values()), entries)
    if COVARIATES in summary["method"].tolist():
        ax.set_title("without the covariates", size="medium")
    _label_axes(ax, sorted(set(sized["k"])), metric)
    if metric == "r2":  # which has no floor, so that one bad fit could flatten the rest
        ax.set_ylim(bottom=max(ax.get_ylim()[0], min(0, chosen["score"].iloc[0]) - 0.5))
    return ax


def _curves(ax: Axes, rows: pd.DataFrame, first: str, label: str | None) -> dict[str, Artist]:
    entries: dict[str, Artist] = {}
    names = METHOD_NAMES | ({first: label} if label else {})
    styles = zip(rows["method"].unique(), cycle(COLOURS), cycle(MARKERS))
    for method, colour, marker in styles:
        line, main = rows[rows["method"] == method].sort_values("k"), method == first
        (entries[names.get(method, shortened(method))],) = ax.plot(
            line["k"],
            line["score"],
            color=colour,
            marker=marker,
            ms=5,
            lw=2 if main else 1,
            zorder=3 if main else 2,
        )
        if main and len(line) > 1 and line["low"].notna().any():
            entries["its 95% interval"] = ax.fill_between(
                line["k"], line["low"], line["high"], color=colour, alpha=0.15, linewidth=0
            )
    return entries


def _star(ax: Axes, row: pd.Series) -> Artist:
    ax.vlines(row["k"], row["low"], row["high"], color="black", linewidth=1, zorder=4)
    return ax.plot(row["k"], row["score"], "*", color="black", mfc="white", ms=14, zorder=5)[0]


def _label_axes(ax: Axes, ks: list[int], metric: str) -> None:
    ax.set(xscale="log", xlabel="panel size, K")
    apart = [k for k, after in zip(ks, [*ks[1:], 2 * ks[-1]], strict=True) if after > 1.3 * k]
    ax.set_xticks(apart, map(str, apart))
    ax.set_xticks([], minor=True)
    ax.set_ylabel(f"held-out {metric_name(metric)}", parse_math=False)
    if metric in PERCENTAGES:
        ax.yaxis.set_major_formatter(percent)
