"""The options that choose and set up a selector."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

if TYPE_CHECKING:
    from featsieve.selectors.named import Method

OF_THE_PANEL = Parameter(group="Panel design")


@Parameter(name="*", group="Method")
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    """A selector's name and settings.

    Parameters
    ----------
    method
        The sieve; the F test or the lasso; the sparse centroid-encoder, as it is or with alpha and
        centres tuned; or a network with one of two row penalties.
    seed
        The same seed gives the same panel.
    device
        cpu (default), or cuda for a GPU.
    include
        sieve: a feature that the panel must hold; the rest complement it. Also a pattern, @FILE
        for a list, or a true-or-false column of var. Can be repeated.
    candidates
        sieve, anova, lasso: choose only among these features, given likewise. The others still
        count towards a sample's depth.
    costs
        sieve: @FILE of features and their prices or penalties, or a column of var. Others cost 1.
    min_markers
        sieve: how many of the panel's features must be clearly highest in each class.
    variation
        sieve: from 0 to 1, the weight of keeping the samples' neighbourhoods, against the target.
    feature_groups
        sieve: features that are chosen together, divided by commas. Can be repeated. K then
        counts groups.
    class_weight
        sieve: how much the rows of small classes count. By default, enough to get markers.
    loss
        sieve: what the network learns to predict, the class (default) or its centroid.
    alpha
        sce, l21-2, l21: the strength of the penalty. By default it is chosen for you.
    centers
        sce: k-means centres a class. By default 1.
    hidden
        sce, l21-2, l21: the width of each hidden layer.
    max_iter
        sce: iterations under the penalty. l21-2, l21: minibatch steps at one strength.
    """

    method: Literal["sieve", "anova", "lasso", "sce", "sce-cv", "l21-2", "l21"] = "sieve"
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))] = 0
    device: str | None = None
    include: Annotated[list[str] | None, OF_THE_PANEL] = None
    candidates: Annotated[list[str] | None, OF_THE_PANEL] = None
    costs: Annotated[str | None, OF_THE_PANEL] = None
    min_markers: Annotated[int | None, OF_THE_PANEL] = None
    variation: Annotated[float | None, OF_THE_PANEL] = None
    feature_groups: Annotated[list[str] | None, Parameter(alias="--feature-group")] = None
    class_weight: Literal["auto", "balanced", "none"] | None = None
    loss: Literal["cross-entropy", "centroid"] | None = None
    alpha: float | None = None
    centers: int | None = None
    hidden: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None
    max_iter: int | None = None

    def chosen(self) -> "Method":
        from featsieve.selectors.named import Method

        options = {
            name: value
            for name, value in vars(self).items()
            if name not in ("method", "seed") and value is not None
        }
        if self.feature_groups:
            options["feature_groups"] = [group.split(",") for group in self.feature_groups]
        if self.class_weight == "none":
            options["class_weight"] = None
        return Method(self.method, options)

    def refuse_settings(self, reason: str) -> None:
        """Only the seed applies where no method runs."""
        for option, default in vars(MethodOptions(seed=self.seed)).items():
            if getattr(self, option) != default:
                raise ValueError(f"--{option.replace('_', '-')} does not apply to {reason}.")
