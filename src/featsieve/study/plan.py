"""What the user says about a study, apart from its data and its selector."""

from dataclasses import dataclass
from typing import Any

from featsieve.messages import parameter

RESAMPLES = 24
PREDICTOR = ("estimator", "use_covariates", "positive", "prevalence", "sensitivity", "specificity")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The parameters that all studies share. `run_study` describes them."""

    task: Any = None
    groups: Any = None
    group_pattern: str | None = None
    independent: bool = False
    keep: Any = None
    covariates: Any = None
    use_covariates: bool = False
    sample_weight: Any = None
    time: Any = None
    cohort: Any = None
    folds: int | None = None
    normalize: Any = "auto"
    min_detection: Any = "auto"
    max_share: float | None = None
    estimator: Any = None
    positive: Any = None
    prevalence: Any = None
    sensitivity: float | None = None
    specificity: float | None = None

    @property
    def predictor(self) -> dict[str, Any]:
        """Those that `evaluate` and `PanelModel` take for the predictor."""
        return {name: getattr(self, name) for name in PREDICTOR}


def check_resamples(resamples: int) -> None:
    if resamples < 0 or resamples == 1:
        raise ValueError(f"{parameter('resamples')} takes 2 or more, or 0 for none.")
