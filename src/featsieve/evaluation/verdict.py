"""What an evaluation allows one to say, in the words of the page and the command line alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from featsieve.evaluation.predictions import ALL, COMBINED, COVARIATES, RANDOM
from featsieve.messages import parameter
from featsieve.tasks.registry import TASKS
from featsieve.tasks.scores import METRIC_NAMES, PERCENTAGES, format_difference, format_score

if TYPE_CHECKING:
    from featsieve.evaluation.summary import Evaluation

Standing = Literal["better", "worse", "close", "unknown"]

POOR_STABILITY = 0.4  # of Nogueira's index
STANDINGS: dict[Standing, str] = {
    "worse": "clearly worse than",
    "better": "clearly better than",
    "close": "not clearly different from",
}
RIVALS = {
    ALL: "all the features",
    RANDOM: "as many features picked at random",
    "anova": "as many features ranked one at a time (ANOVA)",
    "lasso": "as many features from the lasso",
    "rfe": "as many features from recursive elimination",
    "forest": "as many features from a random forest",
    COVARIATES: "the covariates alone",
}


@dataclass(frozen=True, eq=False)
class Verdict:
    """As text, any alert, its conclusion, its reservations and its caveats."""

    evaluation: "Evaluation"
    stability: float | None = None  # Nogueira's index, if it was measured
    further_alerts: Sequence[str] = ()
    further_caveats: Sequence[str] = ()

    def __str__(self) -> str:
        return " ".join(
            filter(
                None,
                [
                    *self.alerts,
                    self.conclusion,
                    self.against_baselines,
                    *self.reservations,
                    *self.caveats,
                ],
            )
        )

    def paragraphs(self) -> list[str]:
        """All that there is to say."""
        findings = [self.conclusion, self.advice, *self.reservations, self.evidence]
        findings += [self.against_baselines, self.in_use]
        return [part for part in (*self.alerts, *findings, *self.caveats) if part]

    @property
    def headline(self) -> pd.Series:
        return self.evaluation.headline

    @property
    def alerts(self) -> list[str]:
        return [*self.evaluation.alerts, *self.further_alerts]

    @property
    def caveats(self) -> list[str]:
        return [*self._on_covariates(), *self.evaluation.caveats, *self.further_caveats]

    @property
    def is_of_a_model(self) -> bool:
        """Whether the headline is a fitted model's, which learnt nothing from these samples."""
        return self.evaluation.is_frozen

    @property
    def tried(self) -> pd.DataFrame:
        """The summary's rows for the user's own panels, by the main metric."""
        rows = self._by_main_metric(self.evaluation.summary)
        return rows[rows["method"].isin(self.evaluation.methods)]

    @property
    def comparisons(self) -> pd.DataFrame:
        """Those of the headline, by the main metric."""
        rows = self._by_main_metric(self.evaluation.comparisons)
        return rows[rows["method"] == self.headline["method"]]

    @property
    def gain(self) -> pd.Series | None:
        """What the panel adds to the covariates."""
        rows = self._by_main_metric(self.evaluation.comparisons)
        rows = rows[rows["method"] == COMBINED]
        return None if rows.empty else rows.iloc[0]

    @property
    def conclusion(self) -> str:
        subject = "model" if self.is_of_a_model else "panel"  # a model may owe it to covariates
        if not self._is_known:
            return f"These data cannot tell whether the {subject} beats chance."
        if self.headline["beats_chance"]:
            return f"The {subject} beats chance."
        return f"The {subject} is not shown to beat chance."

    @property
    def advice(self) -> str:
        """Empty for a panel that beats chance."""
        if not self._is_known:
            return "There were too few held-out scores to measure their uncertainty."
        if self.headline["beats_chance"]:
            return ""
        if self.is_of_a_model:
            return "Either it does not carry over to these samples, or they are too few to show it."
        return (
            "Do not rely on this one. Some features come out on top in any data, even in noise. "
            "Either there is no signal here, or there are too few samples to show it."
        )

    @property
    def evidence(self) -> str:
        """The headline's scores."""
        headline, metric = self.headline, self.headline["metric"]
        score, chance = (format_score(headline[name], metric) for name in ("score", "chance"))
        samples = "these" if self.is_of_a_model else "held-out"
        sentences = [
            f"On {samples} samples, the {metric_name(metric)} was {score} (95% interval "
            f"{interval(headline)}), where chance is {chance}."
        ]
        for _, row in self.scores_of(headline["method"]).iterrows():
            if row["metric"] != metric:
                name, score = metric_name(row["metric"]), format_score(row["score"], row["metric"])
                sentences.append(f"The {name} was {score} ({interval(row)}).")
        return " ".join(sentences)

    @property
    def in_use(self) -> str:
        """The measures that matter most, such as the sensitivity and the specificity."""
        measures, wanted = self.evaluation.measures, TASKS[self.evaluation.task].words.highlights
        rows = measures[measures["measure"].isin(wanted)].dropna(subset="value")
        if not self.headline["beats_chance"] or rows["of"].nunique() != 1:
            return ""
        found = " and ".join(
            f"the {row.measure} was {format_score(row.value, row.measure)} ({interval(row)})"
            for _, row in rows.iterrows()
        )
        combined = " and with the covariates" if self.evaluation.predicted_by == COMBINED else ""
        return f"For {rows['of'].iloc[0]}{combined}, {found}."

    @property
    def against_baselines(self) -> str:
        """One sentence, from the same intervals as the table of comparisons."""
        rivals: dict[Standing, list[str]] = {name: [] for name in STANDINGS}
        for row in self.comparisons.itertuples():
            if row.rival != COVARIATES and (found := standing(row)) in rivals:
                rivals[found].append(rival_name(str(row.rival)))
        parts = [f"{STANDINGS[how]} {_in_words(names)}" for how, names in rivals.items() if names]
        if not parts:
            return ""
        refitted = ", with its rivals refitted on these samples" if self.is_of_a_model else ""
        return f"By {metric_name(self.headline['metric'])}{refitted}, it is {'; '.join(parts)}."

    @property
    def reservations(self) -> list[str]:
        """What a reader could miss in a panel that beats chance, and any rival that does better."""
        said = [self._on_rival(row) for _, row in self.comparisons.iterrows()]
        if not self.headline["beats_chance"]:
            return [text for text in said if text]
        said += self.evaluation.reservations
        if self.gain is not None and standing(self.gain) != "better":
            said.append("It is not shown to add anything to the covariates.")
        if self.stability is not None and self.stability < POOR_STABILITY:
            said.append(
                "The list is unstable: other samples would largely give other features. It is one "
                "of many that would do."
            )
        return [text for text in said if text]

    def scores_of(self, method: str) -> pd.DataFrame:
        """The summary's rows for this method, at the headline's size if it has several."""
        rows = self.evaluation.summary[self.evaluation.summary["method"] == method]
        if method in (ALL, COVARIATES):
            return rows
        return rows[(rows["k"] == self.headline["k"]) & (rows["auto_k"] == self.headline["auto_k"])]

    def _on_rival(self, row: pd.Series) -> str:
        metric, rival = row["metric"], rival_name(row["rival"])
        theirs, ours = (format_score(row[name], metric) for name in ("rival_score", "score"))
        if standing(row) == "worse" and self._beats_chance(row["rival"]):
            refitted = ", refitted on these samples," if self.is_of_a_model else ""
            advice = ""
            if row["rival"] in ("anova", "lasso") and not self.is_of_a_model:
                advice = f" Consider {parameter('selector', row['rival'])}."
            return f"It is clearly beaten by {rival}{refitted} at {theirs} against {ours}.{advice}"
        # A saved model may hold the covariates, and has no random draw to be compared with.
        yardstick = COVARIATES if self.is_of_a_model else RANDOM
        if (
            self.headline["beats_chance"]
            and row["rival"] == yardstick
            and standing(row) != "better"
        ):
            return f"It is not shown to beat {rival}, which scored {theirs} against its {ours}."
        return ""

    def _on_covariates(self) -> list[str]:
        rows, metric = self.comparisons, self.headline["metric"]
        refitted = ", cross-validated within these samples," if self.is_of_a_model else ""
        alone = [
            f"The covariates alone{refitted} score {format_score(score, metric)}."
            for score in rows.loc[rows["rival"] == COVARIATES, "rival_score"]
        ]
        if self.gain is None:
            return alone
        return [
            f"{alone[0]} With the panel they score {format_score(self.gain['score'], metric)}, a "
            f"change of {difference(self.gain)}."
        ]

    def _by_main_metric(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["metric"] == self.headline["metric"]]

    def _beats_chance(self, rival: str) -> bool:
        rows = self._by_main_metric(self.evaluation.summary)
        return bool(rows.loc[rows["method"] == rival, "beats_chance"].any())

    @property
    def _is_known(self) -> bool:
        return bool(self.headline[["low", "chance"]].notna().all())


def _in_words(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def rival_name(method: str) -> str:
    return RIVALS.get(method, method)


def interval(row: Any) -> str:
    """Of a row of the summary, or of the measures."""
    if np.isnan(row.low):
        return "unknown"
    kind = row.metric if hasattr(row, "metric") else row.measure
    return f"{format_score(row.low, kind)} to {format_score(row.high, kind)}"


def difference(comparison: Any) -> str:
    """With its interval."""
    ends = comparison.difference, comparison.low, comparison.high
    value, low, high = (format_difference(end, comparison.metric) for end in ends)
    unit = " points" if comparison.metric in PERCENTAGES else ""
    return f"{value}{unit}" if np.isnan(comparison.low) else f"{value}{unit} ({low} to {high})"


def standing(comparison: Any) -> Standing:
    if np.isnan(comparison.low):
        return "unknown"
    if comparison.low > 0:
        return "better"
    return "worse" if comparison.high < 0 else "close"
