"""The options that describe a study."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter, validators

from featsieve.cli.methods import OF_THE_PANEL

KindsOption = Annotated[list[str] | None, Parameter(name="--kind")]


@Parameter(name="*", group="Study")
@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """What is known about the samples.

    Parameters
    ----------
    task
        classification, regression, multilabel, survival or unsupervised. The first three are
        inferred. For survival, give --target twice: time and event.
    groups
        The column that names each sample's subject. No split has one subject on both sides.
    group_pattern
        A regular expression whose first group captures the subject in that column, or in the ids.
    independent
        Take the samples as they are, although they look like replicates or a series in time.
    covariates
        A column, such as batch or age, that a feature must add to. Can be repeated.
    use_covariates
        Let the model predict from the covariates as well as the panel.
    sample_weight
        A column of weights.
    time
        A column of times or dates. Scores are then of later samples than were trained on.
    cohort
        The column that names each sample's site or study. Each is held out in turn.
    harmonize
        Standardise each feature within each --cohort, and new samples as one cohort.
    event
        For survival with competing events, the code of the event of interest.
    kinds
        NAME=KIND overrules the guess for a column or a pattern: count, intensity, ct, number,
        category or unused. `featsieve inspect` shows the guesses. Can be repeated.
    folds
        How many folds. By default 5, or fewer for small classes or few groups.
    normalize
        library: by each sample's total, then logged; the default for raw sequencing counts.
        panel: by the panel's own total, so the model needs no other gene; the default for cells.
        reference: by the --reference genes, for an assay that measures only them and the panel.
    reference
        A reference gene. Can be repeated.
    min_detection
        The least share of cells in which a gene is detected, in its best type; 0 for no limit.
        By default 0.25 for single cells.
    max_share
        The largest share of a type's counts that one gene may take.
    """

    task: str | None = None
    groups: str | None = None
    group_pattern: str | None = None
    independent: bool = False
    covariates: Annotated[list[str] | None, Parameter(alias="--covariate")] = None
    use_covariates: bool = False
    sample_weight: str | None = None
    time: str | None = None
    cohort: str | None = None
    harmonize: bool = False
    event: int | None = None
    kinds: KindsOption = None
    folds: Annotated[int | None, Parameter(validator=validators.Number(gte=2))] = None
    normalize: Literal["auto", "library", "panel", "reference", "none"] = "auto"
    reference: list[str] | None = None
    min_detection: Annotated[float | None, OF_THE_PANEL] = None
    max_share: Annotated[float | None, OF_THE_PANEL] = None

    @property
    def columns(self) -> list[str]:
        """The columns that these options name, which are therefore not features."""
        named = [self.groups, self.sample_weight, self.time, self.cohort, *(self.covariates or ())]
        return list(dict.fromkeys(filter(None, named)))

    def arguments(self) -> dict[str, Any]:
        """For the library, whose `normalize` also takes the reference genes."""
        if self.reference and self.normalize not in ("auto", "reference"):
            raise ValueError(f"--reference contradicts --normalize {self.normalize}.")
        if self.normalize == "reference" and not self.reference:
            raise ValueError("--normalize reference needs one or more --reference genes.")
        arguments = asdict(self)
        reference = arguments.pop("reference")
        if self.min_detection is None:
            del arguments["min_detection"]
        normalize = None if self.normalize == "none" else self.normalize
        return arguments | {"normalize": reference or normalize, "kinds": kinds_of(self.kinds)}


def kinds_of(given: list[str] | None) -> dict[str, str] | None:
    parts = [text.rpartition("=") for text in given or ()]
    if not all(name for name, _, _ in parts):
        raise ValueError("--kind takes NAME=KIND, such as 'age=number'.")
    return {name: kind for name, _, kind in parts} or None
