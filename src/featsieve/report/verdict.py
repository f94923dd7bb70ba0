"""What an evaluation allows one to say."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.plot.scores import METRIC_NAMES, PERCENTAGES
from featsieve.study.contenders import AUTO
from featsieve.study.summary import Evaluation

BASELINES = ("all", "random", "anova")
Standing = Literal["better", "worse", "close", "unknown"]
Outcome = Literal["beats", "others beat", "none beats", "unknown"]


class Comparison(NamedTuple):
    baseline: str
    row: pd.Series
    standing: Standing  # of the panel


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    headline: pd.Series
    metric_name: str
    chose_size: bool
    n_tried: int
    sizes_beating_chance: list[int]
    comparisons: list[Comparison]
    other_metrics: dict[str, pd.Series]

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        summary, headline = evaluation.summary, evaluation.headline
        method, metric = headline["method"], headline["metric"]
        rows = summary[summary["metric"] == metric]
        own = rows[rows["method"].str.removesuffix(AUTO) == method.removesuffix(AUTO)]
        same = summary[(summary["method"] == method) & (summary["k"] == headline["k"])]
        others = same[same["metric"] != metric]
        return cls(
            _outcome(evaluation),
            headline,
            METRIC_NAMES.get(metric, metric),
            method.endswith(AUTO),
            len(own),
            sorted(set(own.loc[own["beats_chance"], "k"])),
            _comparisons(rows, headline),
            {METRIC_NAMES.get(row["metric"], row["metric"]): row for _, row in others.iterrows()},
        )


def standing(panel: pd.Series, rival: pd.Series) -> Standing:
    """Whether a difference outruns both scores' intervals, added in quadrature (Newcombe).

    Scores from the same folds rise and fall together, so this errs towards "close".
    """
    behind, ahead = sorted((panel, rival), key=lambda row: row["score"])
    noise = np.hypot(ahead["score"] - ahead["low"], behind["high"] - behind["score"])
    if np.isnan(noise):
        return "unknown"
    if ahead["score"] - behind["score"] <= noise:
        return "close"
    return "better" if ahead is panel else "worse"


def formatted(score: float, metric: str) -> str:
    if np.isnan(score):
        return "unknown"
    return (
        f"{score:.1%}" if metric in PERCENTAGES else f"{score:z.2f}".replace("-", "\N{MINUS SIGN}")
    )


def _outcome(evaluation: Evaluation) -> Outcome:
    if evaluation.headline[["low", "chance"]].isna().any():
        return "unknown"
    if evaluation.headline["beats_chance"]:
        return "beats"
    return "others beat" if evaluation.beats_chance else "none beats"


def _comparisons(rows: pd.DataFrame, headline: pd.Series) -> list[Comparison]:
    tag = AUTO if headline["method"].endswith(AUTO) else ""
    alike = rows[rows["k"] == headline["k"]]
    return [
        Comparison(name, row, standing(headline, row))
        for name in BASELINES
        for _, row in (
            rows[rows["method"] == name] if name == "all" else alike[alike["method"] == name + tag]
        ).iterrows()
    ]
