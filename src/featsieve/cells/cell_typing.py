"""All that a study says about the types."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from featsieve.cells.crowding import Crowding
from featsieve.cells.dropout import losses
from featsieve.cells.expression import Expression
from featsieve.cells.trial import AS_MEASURED, EQUAL_DEPTH, Trial
from featsieve.evaluation.predictions import COMBINED
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.summary import Evaluation
from featsieve.model.training_set import TrainingSet
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.hierarchy import coarser_levels

ASKED_FOR_TYPES = ("limits", "hierarchy", "min_markers", "variation")
LEAST_WITHOUT_DEPTH = 0.5  # of the score's lead over chance


@dataclass(frozen=True)
class CellTyping:
    expression: Expression
    types: pd.DataFrame
    genes: pd.DataFrame  # a row for each of the panel's
    crowding: Crowding | None
    scores: pd.DataFrame | None = None  # held out, as is the next
    neighbours_kept: float = np.nan

    @classmethod
    def of(cls, expression: Expression, *, single_cells: bool) -> Self:
        crowding = Crowding.of(expression) if single_cells else None
        return cls(expression, expression.types, expression.genes, crowding)

    @classmethod
    def of_study(
        cls, setup: Setup, training: TrainingSet, fitted: RankingSelector, evaluation: Evaluation
    ) -> Self | None:
        """None unless the classes are of single cells, or the selector was asked for markers."""
        asked = any(getattr(fitted, name, None) for name in ASKED_FOR_TYPES)
        classes = training.samples.target.as_classes()
        if classes is None or not (setup.audit.single_cells or asked):
            return None
        names = setup.data.feature_names
        expression = Expression.of(training.table, classes, fitted.panel(), names)
        typing = cls.of(expression, single_cells=setup.audit.single_cells)
        genes = typing.genes.join(losses(setup.model, training, classes))
        return replace(typing, genes=genes).tested(evaluation, training, fitted)

    def tested(
        self, evaluation: Evaluation, training: TrainingSet, fitted: RankingSelector
    ) -> Self:
        classes, table = training.samples.target.as_classes(), training.table
        assert classes is not None
        takes_counts_alone = training.by_panel_total and evaluation.predicted_by != COMBINED
        counts = training.raw if takes_counts_alone else None
        trial, hierarchy = Trial(evaluation, classes), getattr(fitted, "hierarchy", None)
        return replace(
            self,
            types=self.types.join(trial.by_type()),
            scores=trial.scores(coarser_levels(hierarchy, classes), counts),
            crowding=self.crowding and self.crowding.tested(trial, training, fitted),
            neighbours_kept=trial.neighbours_kept(table),
        )

    @property
    def was_thinned(self) -> bool:
        return self.scores is not None and EQUAL_DEPTH in self.scores["condition"].tolist()

    def caveats(self) -> list[str]:
        return [] if self.crowding is None else [self.crowding.note()]

    def alerts(self) -> list[str]:
        if self.scores is None or not self.was_thinned:
            return []
        scores = self.scores.set_index("condition")["balanced_accuracy"]
        usual, even, chance = scores[AS_MEASURED], scores[EQUAL_DEPTH], 1 / len(self.types)
        if usual < chance + 0.1 or even - chance > LEAST_WITHOUT_DEPTH * (usual - chance):
            return []
        return [
            f"The score rests on sequencing depth: it falls from {usual:.0%} to {even:.0%} when "
            "the held-out cells are thinned to the same depth in every type."
        ]
