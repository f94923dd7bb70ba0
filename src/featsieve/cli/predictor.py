"""The options that set up the predictor."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from cyclopts import Parameter


@Parameter(name="*", group="Predictor")
@dataclass(frozen=True, kw_only=True)
class PredictorOptions:
    """The kind of predictor, and how its probabilities become calls.

    Parameters
    ----------
    estimator
        By default a ridge model, unless boosted trees are clearly better on held-out samples.
    positive
        Of two classes, that of the cases. By default the one that is not named like a control.
    prevalence
        The share of cases where the model will be used, such as 0.02; or CLASS=SHARE, which can be
        repeated. Probabilities, PPV and NPV are then for that population.
    sensitivity
        Set the threshold to find this share of the cases, such as 0.9.
    specificity
        Set the threshold to clear this share of the others.
    at_time
        For survival, the horizon of the predicted risk. By default a round time in the follow-up.
    """

    estimator: Literal["linear", "trees", "network"] | None = None
    positive: str | None = None
    prevalence: list[str] | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    at_time: float | None = None

    def arguments(self) -> dict[str, Any]:
        return asdict(self) | {"prevalence": _prevalence(self.prevalence or [])}


def _prevalence(given: list[str]) -> float | dict[str, float] | None:
    parts = [text.rpartition("=") for text in given]
    try:
        shares = {label: float(share) for label, _, share in parts}
    except ValueError:
        shares = {}
    if len(shares) < len(given) or ("" in shares and len(shares) > 1):
        raise ValueError("--prevalence takes one share, such as 0.02, or CLASS=SHARE for a class.")
    return shares.get("", shares or None)
