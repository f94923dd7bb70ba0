"""All that a study says about the types."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from featsieve.cells.expression import Expression
from featsieve.cells.trial import AS_MEASURED, EQUAL_DEPTH, Trial
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.evaluation.findings import Findings
from featsieve.evaluation.summary import Evaluation
from featsieve.preprocessing.normalisation import normalised, reads_own_assay
from featsieve.tasks.classification import Classes
from featsieve.tasks.hierarchy import Hierarchy, coarser_levels

LEAST_WITHOUT_DEPTH = 0.5  # of the score's lead over chance


@dataclass(frozen=True)
class CellTyping:
    expression: Expression
    types: pd.DataFrame
    scores: pd.DataFrame | None = None  # held out, as is the next
    neighbours_kept: float = np.nan

    @classmethod
    def of(cls, expression: Expression) -> Self:
        return cls(expression, expression.by_type())

    @classmethod
    def of_study(cls, findings: Findings, raw: Table, names: HostArray) -> Self | None:
        """None unless the target is classes."""
        model, classes = findings.model, findings.target.as_classes()
        if classes is None:
            return None
        table, selector = normalised(raw, model.normalize, names), model.selector_
        own_assay = reads_own_assay(model.normalize) and not model.use_covariates
        hierarchy = getattr(selector, "hierarchy", None)
        typing = cls.of(Expression.of(table, classes, selector.panel(), names))
        return typing.tested(
            findings.evaluation, classes, hierarchy, table, raw if own_assay else None
        )

    def tested(
        self,
        evaluation: Evaluation,
        classes: Classes,
        hierarchy: Hierarchy,
        table: Table,
        counts: Table | None,
    ) -> Self:
        """`counts` is the raw table, if the folds' predictors read their panels' counts alone."""
        trial = Trial(evaluation, classes)
        return replace(
            self,
            types=self.types.join(trial.by_type()),
            scores=trial.scores(coarser_levels(hierarchy, classes), counts),
            neighbours_kept=trial.neighbours_kept(table),
        )

    @property
    def was_thinned(self) -> bool:
        return self.scores is not None and EQUAL_DEPTH in self.scores["condition"].tolist()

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
