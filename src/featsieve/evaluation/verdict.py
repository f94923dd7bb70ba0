"""What an evaluation allows one to say, in the words of the page and the command line alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from featsieve.evaluation.predictions import ALL, COMBINED, COVARIATES, RANDOM
from featsieve.messages import parameter
from featsieve.tasks.pairs import IN_ORDER
from featsieve.tasks.scores import METRIC_NAMES, PERCENTAGES, format_difference, format_score

if TYPE_CHECKING:
    from featsieve.evaluation.replication import Replication
    from featsieve.evaluation.summary import Evaluation

Standing = Literal["better", "worse", "close", "unknown"]

POOR_STABILITY = 0.4  # of Nogueira's index
STANDINGS: dict[Standing, str] = {
    "worse": "clearly worse than",
    "better": "clearly better than",
    "close": "not clearly different from",
}
UNADJUSTED_RIVALS = " Unlike the panel, these were chosen without regard to the covariates."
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
    replication: "Replication | None" = None  # of a validation

    def __str__(self) -> str:
        said = [self.conclusion, self.against_baselines, *self.reservations, *self.findings]
        return " ".join(filter(None, [*self.alerts, *said, *self.caveats]))

    def paragraphs(self) -> list[str]:
        """All that there is to say."""
        said = [self.conclusion, self.advice, *self.reservations, self.evidence]
        said += [self.against_baselines, self.in_use, *self.findings]
        return list(filter(None, [*self.alerts, *said, *self.caveats]))

    @property
    def headline(self) -> pd.Series:
        return self.evaluation.headline

    @property
    def alerts(self) -> list[str]:
        return [*self.evaluation.alerts, *self.further_alerts]

    @property
    def caveats(self) -> list[str]:
        return [*self.evaluation.caveats, *self.further_caveats]

    @property
    def findings(self) -> list[str]:
        """How it stands to the covariates, and in a validation to the discovery."""
        return [*self._on_covariates(), *(self.replication.findings if self.replication else ())]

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
        whose = " of the panel alone" if self.gain is not None else self._with_covariates
        sentences = [
            f"On {samples} samples, the {metric_name(metric)}{whose} was {score} (95% interval "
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
        measures, sentences = self.evaluation.measures.dropna(subset="value"), []
        rows = measures[measures["measure"].isin(self.evaluation.truth.words.highlights)]
        if not self.headline["beats_chance"] or rows["measure"].duplicated().any():
            return ""
        for of, own in rows.groupby("of", sort=False):
            found = [f"the {row.measure} was {_estimate(row)}" for row in own.itertuples()]
            opening = f"B{str(of)[1:]}" if str(of).startswith("by time ") else f"For {of}"
            sentences.append(f"{opening}, {' and '.join(found)}.")
        for row in measures[measures["measure"] == IN_ORDER].itertuples():
            sentences.append(f"Of matched pairs, {_estimate(row)} were in the right order.")
        combined = self.evaluation.predicted_by == COMBINED and bool(sentences)
        return " ".join(["The panel and the covariates predict together."] * combined + sentences)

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
        said = f"By {metric_name(self.headline['metric'])}{refitted}, it is {'; '.join(parts)}."
        return said + UNADJUSTED_RIVALS * self._was_adjusted

    @property
    def reservations(self) -> list[str]:
        """What a reader could miss in a panel that beats chance, and any rival that does better."""
        said = [*(self.replication.reservations if self.replication else ())]
        said += [self._on_rival(row) for _, row in self.comparisons.iterrows()]
        if not self.headline["beats_chance"]:
            return [text for text in said if text]
        said += self.evaluation.reservations
        if (tests := self._adds_to_covariates()) and not any(tests):
            said.append("The panel is not shown to add anything to the covariates.")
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
        if self._was_adjusted and row["rival"] != COVARIATES:
            return ""
        theirs, ours = (format_score(row[name], metric) for name in ("rival_score", "score"))
        if standing(row) == "worse" and self._beats_chance(row["rival"]):
            refitted = ", refitted on these samples," * self._is_refitted(row["rival"])
            advice = ""
            if row["rival"] in ("anova", "lasso") and not self.is_of_a_model:
                advice = f" Consider {parameter('selector', row['rival'])}."
            return f"It is clearly beaten by {rival}{refitted} at {theirs} against {ours}.{advice}"
        if self.headline["beats_chance"] and row["rival"] == RANDOM and standing(row) != "better":
            return f"It is not shown to beat {rival}, which scored {theirs} against its {ours}."
        return ""

    def _on_covariates(self) -> list[str]:
        rows = self.comparisons[self.comparisons["rival"] == COVARIATES]
        if rows.empty:
            return []
        own = rows.iloc[0] if self.gain is None else self.gain
        theirs, ours = (format_score(own[name], own["metric"]) for name in ("rival_score", "score"))
        how = ", in their own frozen model," * (COVARIATES in self.evaluation.frozen)
        how += ", cross-validated within these samples," * self._is_refitted(COVARIATES)
        alone = f"The covariates alone{how} score {theirs} by {metric_name(own['metric'])}."
        if self.gain is None and not self._with_covariates:
            return [alone]
        return [f"{alone} With the panel they score {ours}, a change of {difference(own)}."]

    def _adds_to_covariates(self) -> list[bool]:
        """By each score of both together, and by a validation's likelihood-ratio test."""
        rows = self.evaluation.comparisons
        both = self.headline["method"] if self._with_covariates else COMBINED
        rows = rows[(rows["method"] == both) & (rows["rival"] == COVARIATES)]
        added = self.replication and self.replication.added_value
        return [standing(row) == "better" for row in rows.itertuples()] + (
            [added.adds] if added else []
        )

    @property
    def _with_covariates(self) -> str:
        """Words for a fitted model's score, if it predicts from covariates too."""
        uses = self.is_of_a_model and self.evaluation.models[0].covariate_names_
        return " of the panel with the covariates" if uses else ""

    @property
    def _was_adjusted(self) -> bool:
        """Whether the panel was chosen for what it adds to covariates, as no baseline is."""
        return self.gain is not None or COVARIATES in self.evaluation.frozen

    def _is_refitted(self, rival: str) -> bool:
        return self.is_of_a_model and rival not in self.evaluation.frozen

    def _by_main_metric(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["metric"] == self.headline["metric"]]

    def _beats_chance(self, rival: str) -> bool:
        rows = self._by_main_metric(self.evaluation.summary)
        return bool(rows.loc[rows["method"] == rival, "beats_chance"].any())

    @property
    def _is_known(self) -> bool:
        return bool(self.headline[["low", "chance"]].notna().all())


def _estimate(row: Any) -> str:
    return f"{format_score(row.value, row.measure)} ({interval(row)})"


def _in_words(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " "))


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
