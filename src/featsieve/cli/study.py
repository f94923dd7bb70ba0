"""The options that describe a study, and what they make of a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from featsieve.cli.reading import Reading

if TYPE_CHECKING:
    from featsieve.cli.inputs import Inputs
    from featsieve.study.panel_model import PanelModel


@Parameter(name="*", group="Study")
@dataclass(frozen=True, kw_only=True)
class Study:
    """What is known about the samples.

    Parameters
    ----------
    task
        Classes and numbers are inferred. For survival, give --target twice: time and event.
    groups
        The column that names each sample's subject. No split has one subject on both sides.
    group_pattern
        A regular expression whose first group captures the subject in that column, or in the ids.
    independent
        The samples are independent, although their ids look like replicates or their values repeat.
    covariates
        A column, such as batch or age, that a feature must add to. Can be repeated.
    sample_weight
        A column of weights.
    time
        A column of times or dates. Scores are then of later samples than were trained on.
    folds
        How many folds. By default 5, or fewer for small classes or few groups.
    normalize
        library: by each sample's total, then logged; the default for raw sequencing counts.
        reference: by the --reference genes, for an assay that measures only them and the panel.
    reference
        A reference gene. Can be repeated.
    """

    task: (
        Literal["classification", "regression", "multilabel", "survival", "unsupervised"] | None
    ) = None
    groups: str | None = None
    group_pattern: str | None = None
    independent: bool = False
    covariates: Annotated[list[str] | None, Parameter(alias="--covariate")] = None
    sample_weight: str | None = None
    time: str | None = None
    folds: Annotated[int | None, Parameter(validator=validators.Number(gte=2))] = None
    normalize: Literal["auto", "library", "reference", "none"] = "auto"
    reference: list[str] | None = None

    def read(
        self, file: Path, reading: Reading, *, scored: bool, model: "PanelModel | None" = None
    ) -> "Inputs":
        """A saved model gives the defaults: its layer, task and normalisation."""
        from featsieve.cli.inputs import Inputs
        from featsieve.cli.saved_model import in_words_of

        wanted = [self.groups, self.sample_weight, self.time, *(self.covariates or ())]
        annotations = list(dict.fromkeys(filter(None, wanted)))
        data = reading.read(file, annotations=annotations, usual_layer=model and model.layer_)
        return Inputs.of(in_words_of(model, data) if model else data, self, model, scored=scored)
