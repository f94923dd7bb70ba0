"""A frozen model on a new cohort: how it did, and how that cohort differs from its own."""

from dataclasses import dataclass

import pandas as pd

from featsieve.evaluation.summary import Evaluation
from featsieve.evaluation.verdict import Verdict
from featsieve.model.panel_model import PanelModel


@dataclass(frozen=True)
class ValidationFindings:
    model: PanelModel
    evaluation: Evaluation
    shift: pd.DataFrame  # from `PanelModel.shift_table`, before any re-centring
    composition: dict[str, float]
    n_subjects: int | None  # if the rows were grouped
    recentred: bool

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.evaluation)

    @property
    def predicts(self) -> bool:
        """A model that fails is still described, since how it fails is a finding."""
        return True
